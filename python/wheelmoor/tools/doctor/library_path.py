"""Findings about LD_LIBRARY_PATH, which the loader searches before a store library's own path."""

import glob
import os

from wheelmoor.builder.gpu import finder
from wheelmoor.tools.doctor.finding import DoctorFinding

TOPIC = "LD_LIBRARY_PATH"
_DRIVER = (finder.CUDA, "libcuda.so", finder.NVML)
_RUNTIME = ("libc.so.6", "libstdc++.so.6", "libgcc_s.so.1")
_TOOLKIT = ("libcudart", "libcublas", "libcudnn", "libnccl", "libnvJitLink", "libnvrtc")


def in_store(path: str | os.PathLike[str]) -> bool:
    return "/nix/store/" in os.path.realpath(path)


def examine(has_driver: bool) -> list[DoctorFinding]:
    places = list(dict.fromkeys(finder.library_path()))
    findings = [finding for place in places for finding in _examine(place, has_driver)]
    return findings or [DoctorFinding.ok(TOPIC, "holds nothing harmful" if places else "not set")]


def _examine(place: str, has_driver: bool) -> list[DoctorFinding]:
    findings = []
    remove = f"Take {place} off LD_LIBRARY_PATH"

    if stubs := [name for name in _DRIVER if finder.fault(f"{place}/{name}") == "a stub"]:
        effect = "other programs may take for" if has_driver else "can't stand in for"
        message = f"{place} has stubs ({', '.join(stubs)}), which {effect} the driver"
        remedy = f"{remove}; stubs are for linking only."
        findings.append(DoctorFinding.problem(TOPIC, message, remedy, fatal=not has_driver))

    files = [f"{place}/{name}" for name in _RUNTIME]
    if foreign := [os.path.basename(f) for f in files if not finder.fault(f) and not in_store(f)]:
        message = (
            f"{place} has a foreign {', '.join(foreign)}, which Nix's programs take in place "
            "of their own: expect `GLIBCXX_... not found`, `GLIBC_... not found` or a crash"
        )
        findings.append(
            DoctorFinding.problem(TOPIC, message, f"{remove}; the driver needs no entry.")
        )

    if toolkit := [name for name in _TOOLKIT if glob.glob(f"{glob.escape(place)}/{name}.so*")]:
        message = f"{place} has {', '.join(toolkit)}, which can replace the wheel's own"
        findings.append(
            DoctorFinding.problem(TOPIC, message, f"{remove}; the packages bring their CUDA.")
        )
    return findings
