"""Findings from what the driver answers: whether it is new enough, and which cards it offers."""

import os

from wheelmoor.builder.gpu import finder
from wheelmoor.tools.doctor.finding import DoctorFinding
from wheelmoor.tools.doctor.packages import Framework
from wheelmoor.tools.doctor.probe import DriverAnswer, ProbeError

# This is the oldest driver for each major release of CUDA, from NVIDIA's compatibility tables. The
# key 10 stands for CUDA 10.2.
_OLDEST_DRIVER = {10: "440.33", 11: "450.80.02", 12: "525.60.13", 13: "580.65.06"}
_SEE_KERNEL = "Run `nvidia-smi` and read `sudo dmesg`; a reboot often helps."
_STATUSES = {
    34: ("a stub answered in the driver's place", "Take it off LD_PRELOAD and LD_LIBRARY_PATH."),
    100: (
        "the driver sees no card",
        "Check that `nvidia-smi -L` lists one, and that this job or container was given it.",
    ),
    101: ("a card number is invalid", "Correct CUDA_VISIBLE_DEVICES, or unset it."),
    802: (
        "the system is not ready",
        "On a machine with NVSwitch, start nvidia-fabricmanager at the driver's version.",
    ),
    803: (
        "the library does not match the kernel module",
        "Reboot after a driver upgrade, and keep other drivers off LD_LIBRARY_PATH.",
    ),
    804: (
        "this card does not support the forward-compatibility library",
        f"Set {finder.VARIABLE} to the directory of the host's own driver, or upgrade that.",
    ),
    999: (
        "an unknown error, common after a suspend",
        "Run `sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm`, or reboot.",
    ),
}
_PURPOSES = {
    finder.NVML: "counting and monitoring cards",
    "libnvidia-ptxjitcompiler.so.1": "kernels that the wheel has only as PTX",
}


def new_enough(
    library: str, answer: DriverAnswer | None, installed: tuple[Framework, ...]
) -> list[DoctorFinding]:
    """Returns findings on whether the driver is new enough for each framework's CUDA.

    With no `answer`, the driver's version is read from the name of its library file.
    """
    version, offered = finder.file_version(library), answer.cuda if answer else None
    findings = []
    for package in installed:
        if not package.cuda:
            continue
        oldest = _OLDEST_DRIVER.get(package.cuda[0])
        if offered:
            too_old, has = offered[0] < package.cuda[0], f"the driver offers CUDA {_dots(offered)}"
        elif version and oldest:
            too_old = finder.version_key(version) < finder.version_key(oldest)
            has = f"the driver is {version}"
        else:
            continue
        message = f"{has}; {package} is for CUDA {_dots(package.cuda)}"
        if too_old:
            to_version = f" to {oldest} or later" if oldest else ""
            remedy = (
                f"Upgrade the driver{to_version}, or choose a "
                f"release of {package.name} for older CUDA with `.override {{ version = ...; }}`."
            )
            findings.append(DoctorFinding.problem("CUDA", message, remedy, fatal=True))
        elif offered and offered < package.cuda:
            remedy = "Most work runs. Upgrade the driver if you meet `unsupported PTX version`."
            findings.append(DoctorFinding.problem("CUDA", message, remedy))
        else:
            findings.append(DoctorFinding.ok("CUDA", message))
    return findings


def unanswered(error: ProbeError) -> DoctorFinding:
    remedy = f"Fix any finding above, else reinstall the driver. {_SEE_KERNEL}"
    return DoctorFinding.problem(
        "cards", f"a process that tried the driver {error}", remedy, fatal=True
    )


def examine(answer: DriverAnswer, wsl: bool) -> list[DoctorFinding]:
    # WSL's driver opens its PTX compiler by its path in Windows' driver store, not by its name.
    absent = [name for name in answer.absent if name == finder.NVML or not wsl]
    findings = [
        DoctorFinding.problem(
            "driver",
            f"it has no {name} of its own version, which is needed for {_PURPOSES[name]}",
            "Install all of the driver's compute libraries; give a container `compute,utility`.",
        )
        for name in absent
    ]
    if not answer.cards:
        return [*findings, _no_card(answer.status or 100)]
    return findings + [
        DoctorFinding.ok("cards", f"{n}: {card}") for n, card in enumerate(answer.cards)
    ]


def _no_card(status: int) -> DoctorFinding:
    meaning, remedy = _STATUSES.get(status, ("the driver did not start", _SEE_KERNEL))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if status == 100 and visible is not None:
        meaning += f" with CUDA_VISIBLE_DEVICES={visible!r}"
        remedy = "Unset CUDA_VISIBLE_DEVICES, or name a card that `nvidia-smi -L` lists."
    return DoctorFinding.problem("cards", f"{meaning} (CUDA error {status})", remedy, fatal=True)


def _dots(numbers: tuple[int, ...]) -> str:
    return ".".join(map(str, numbers))
