"""Findings about the host: the driver's library, the kernel module and the device files."""

import contextlib
import glob
import io
import os
from pathlib import Path

from wheelmoor.builder.gpu import finder
from wheelmoor.builder.gpu.finder import CUDA, VARIABLE
from wheelmoor.tools.doctor.finding import DoctorFinding


def find_library(root: str) -> str | None:
    """Returns the driver's library that an import would load, or None.

    The finder's warnings are silenced, because the doctor reports them as findings instead.
    """
    with contextlib.redirect_stderr(io.StringIO()):
        return finder.find_library(root)


def examine(library: str | None, root: str, working: bool) -> list[DoctorFinding]:
    """`working` says that CUDA has started, so nothing seen here can be what stops it."""
    findings = _variable(library, root)
    if not library:
        return findings if finder.is_off() else [*findings, _no_driver(root)]

    real = os.path.realpath(library)
    findings.append(
        DoctorFinding.ok("driver", library + (f" -> {real}" if real != library else ""))
    )
    with contextlib.redirect_stderr(io.StringIO()):
        linkable = finder.find_directory(root)
    if not linkable:
        findings.append(
            DoctorFinding.problem(
                "driver",
                f"no {CUDA} link leads to it, and triton needs one to link its launchers",
                f"Run `ln -s {real} DIR/{CUDA}` in a directory of your own and set {VARIABLE}=DIR, "
                "or run `ldconfig` as root.",
            )
        )
    if is_wsl(root) or (working and not finder.kernel_version(root)):
        return findings  # WSL's module is Windows' own, and some sandboxes hide the module.
    findings.append(_kernel_module(library, root, fatal=not working))
    return findings if working else findings + _device_files(root)


def _variable(library: str | None, root: str) -> list[DoctorFinding]:
    setting = os.environ.get(VARIABLE)
    if finder.is_off():
        message = f"{VARIABLE}=off: the host's driver is not looked for"
        return [DoctorFinding.problem("setting", message, f"Unset {VARIABLE}.", fatal=not library)]
    if setting and not finder.named_by(setting, root):
        path = os.path.expanduser(setting)
        file = os.path.join(path, CUDA) if os.path.isdir(path) else path
        message = f"{VARIABLE} is ignored: {file} is {finder.fault(file) or 'not libcuda'}"
        remedy = f"Set it to the directory that holds the driver's {CUDA}, or unset it."
        return [DoctorFinding.problem("setting", message, remedy)]
    return []


def _no_driver(root: str) -> DoctorFinding:
    places = dict.fromkeys(finder.library_path() + finder.directories(root))
    faults = {f"{place}/{CUDA}": finder.fault(f"{place}/{CUDA}") for place in places}
    message = f"no usable {CUDA} in {', '.join(places)}"
    message += "".join(f"; {path} is {why}" for path, why in faults.items() if why != "missing")

    if is_wsl(root):
        remedy = (
            "Install NVIDIA's driver in Windows, not in the distribution, and run `wsl --shutdown`."
        )
    elif _is_container(root):
        remedy = (
            "Start the container with the GPU (`--gpus all`, or `--device nvidia.com/gpu=all`) "
            "and with `compute,utility` in NVIDIA_DRIVER_CAPABILITIES."
        )
    elif _has_no_card(root):
        remedy = "The PCI bus has no NVIDIA device: use a machine with one, or compute on the CPU."
    elif os.path.exists(root + "/etc/NIXOS"):
        remedy = (
            "In the NixOS configuration set `hardware.graphics.enable`, `hardware.nvidia.open` and "
            '`services.xserver.videoDrivers = [ "nvidia" ];`, then rebuild and reboot.'
        )
    else:
        remedy = (
            "Install your distribution's NVIDIA driver with its CUDA part (Ubuntu: "
            "libnvidia-compute-NNN; Debian: libcuda1; Fedora: xorg-x11-drv-nvidia-cuda; Arch: "
            "nvidia-utils) and reboot."
        )
    remedy += f" If the driver is somewhere else, set {VARIABLE} to its directory."
    return DoctorFinding.problem("driver", message, remedy, fatal=True)


def _kernel_module(library: str, root: str, fatal: bool) -> DoctorFinding:
    kernel, version = finder.kernel_version(root), finder.file_version(library)
    if not kernel:
        if os.path.exists(root + "/etc/nv_tegra_release"):
            return DoctorFinding.ok(
                "kernel module", "Tegra's, which comes with the board's libraries"
            )
        if os.path.exists(root + "/sys/module/nouveau"):
            message = "nouveau is loaded in place of NVIDIA's module"
            remedy = "Blacklist nouveau, rebuild the initial RAM disk and reboot."
        else:
            message = "NVIDIA's module is not loaded"
            remedy = (
                "Run `sudo modprobe nvidia` on the host. If that fails, the module was not built "
                "for this kernel, or Secure Boot refuses its signature: see `sudo dmesg`."
            )
        return DoctorFinding.problem("kernel module", message, remedy, fatal=fatal)
    if not version:
        return DoctorFinding.ok(
            "kernel module", f"{kernel}; the library's name has no version to compare"
        )
    if version == kernel:
        return DoctorFinding.ok("kernel module", f"{kernel}, the same as the library")
    if finder.suits_kernel(library, kernel):
        return DoctorFinding.ok(
            "kernel module", f"{kernel}, under forward-compatibility library {version}"
        )

    if os.path.dirname(library) in finder.library_path():
        remedy = (
            f"Take {os.path.dirname(library)} off LD_LIBRARY_PATH; nixGL is not needed for CUDA."
        )
    elif library == finder.named_by(os.environ.get(VARIABLE) or os.devnull, root):
        remedy = f"Unset {VARIABLE}, or point it at version {kernel}."
    else:
        remedy = (
            "Reboot to finish the driver's upgrade. If they still differ, reinstall the driver."
        )
    message = f"the module is {kernel} but the library is {version}; they must be equal"
    return DoctorFinding.problem("kernel module", message, remedy, fatal=fatal)


def _device_files(root: str) -> list[DoctorFinding]:
    if not finder.kernel_version(root) or os.path.exists(root + "/etc/nv_tegra_release"):
        return []
    findings = []
    for path in (root + "/dev/nvidiactl", root + "/dev/nvidia-uvm"):
        if not os.path.exists(path):
            remedy = "Run `sudo nvidia-modprobe -u -c 0` on the host; give a container the device."
            findings.append(
                DoctorFinding.problem("device", f"{path} is missing", remedy, fatal=True)
            )
        elif not os.access(path, os.R_OK | os.W_OK):
            remedy = f"Join the group that `ls -l {path}` shows, and log in again."
            findings.append(
                DoctorFinding.problem("device", f"{path} is closed to you", remedy, fatal=True)
            )
    return findings


def is_wsl(root: str) -> bool:
    return any(os.path.exists(root + path) for path in ("/dev/dxg", finder.WSL))


def _is_container(root: str) -> bool:
    markers = ("/.dockerenv", "/run/.containerenv", "/.singularity.d", "/run/secrets/kubernetes.io")
    return any(os.path.exists(root + path) for path in markers)


def _has_no_card(root: str) -> bool:
    try:
        files = glob.glob(glob.escape(root) + "/sys/bus/pci/devices/*/vendor")
        vendors = {Path(file).read_text().strip() for file in files}
    except OSError:
        return False
    return bool(vendors) and "0x10de" not in vendors
