"""Directory trees that hold a made-up NVIDIA driver the way real hosts hold the real one."""

import os
import platform
import shutil
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).with_name("made_up_driver.c")
MULTIARCH = f"usr/lib/{platform.machine()}-linux-gnu"
OLD, CURRENT, NEXT = "535.261.03", "580.82.07", "590.48.01"
CLOSED_MODULE = "NVRM version: NVIDIA UNIX x86_64 Kernel Module  {}  Tue Oct  8 03:22:07 UTC 2024"
OPEN_MODULE = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {}  Release Build  (a@b)"
# A host's own libraries, which must stay out although they lie beside the driver.
DECOYS = ("libhostonly.so.1", "libstdc++.so.6", "librt.so.1", "libcudart.so.13", "libcudnn.so")


def drop_search_path(library: Path) -> None:
    """Nix's compiler wrapper adds the store's directories, which NVIDIA's files don't know."""
    image = bytearray(library.read_bytes())
    start, count = struct.unpack_from("<Q16xH", image, 32)
    segments = struct.iter_unpack("<I4xQ16xQ16x", image[start : start + 56 * count])
    start, size = next((at, size) for kind, at, size in segments if kind == 2)
    tags = struct.iter_unpack("<qQ", image[start : start + size])
    kept = b"".join(struct.pack("<qQ", *tag) for tag in tags if tag[0] not in (15, 29))
    image[start : start + size] = kept.ljust(size, b"\0")
    library.write_bytes(image)


class Workshop:
    """Compiles each distinct library once."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.built: dict[tuple[object, ...], Path] = {}
        directory.mkdir(parents=True, exist_ok=True)

    def library(self, soname: str, version: str, role: str = "PLAIN", needs: tuple = ()) -> Path:
        key = (soname, version, role, needs)
        if key not in self.built:
            inputs = [self.library(name, "for linking") for name in needs]
            output = self.directory / f"{len(self.built)}.so"
            command = ["cc", "-shared", "-fPIC", f"-DROLE_{role}", f'-DVERSION="{version}"']
            command += [SOURCE, "-o", output, f"-Wl,-soname,{soname},-Bsymbolic,--no-as-needed"]
            subprocess.run([*command, *inputs], check=True)
            drop_search_path(output)
            self.built[key] = output
        return self.built[key]


@dataclass
class Host:
    """A made-up machine below `root`. Links are relative, so it also works after a chroot."""

    root: Path
    workshop: Workshop

    def path(self, name: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def put(self, name: str, soname: str, version: str, role: str = "PLAIN", needs: tuple = ()):
        self.path(name).unlink(missing_ok=True)
        shutil.copy(self.workshop.library(soname, version, role, needs), self.path(name))

    def link(self, name: str, target: str) -> None:
        self.path(name).unlink(missing_ok=True)
        self.path(name).symlink_to(os.path.relpath(self.root / target, self.path(name).parent))

    def driver(self, at: str, version: str, nvml: bool = True, links: bool = True) -> None:
        parts = [
            ("libcuda.so.1", "CUDA", ("librt.so.1",)),
            ("libnvidia-ptxjitcompiler.so.1", "PLAIN", ()),
            ("libnvidia-nvvm.so.4", "PLAIN", ()),
            (f"libnvidia-gpucomp.so.{version}", "PLAIN", ()),
        ]
        for soname, role, needs in parts + [("libnvidia-ml.so.1", "NVML", ())] * nvml:
            file = f"{soname.partition('.so')[0]}.so.{version}"
            self.put(f"{at}/{file}", soname, version, role, needs)
            if links and file != soname:
                self.link(f"{at}/{soname}", f"{at}/{file}")

    def decoys(self, at: str) -> None:
        for name in DECOYS:
            self.put(f"{at}/{name}", name, "decoy")

    def kernel_module(self, version: str, wording: str = OPEN_MODULE) -> None:
        text = wording.format(version) + "\nGCC version:  gcc version 13.3.0 (GCC)\n"
        self.path("proc/driver/nvidia/version").write_text(text)

    def loader_cache(self, *libraries: str) -> None:
        """An /etc/ld.so.cache that lists these files in this order."""
        entries, strings = b"", b""
        for library in libraries:
            at = 48 + 24 * len(libraries) + len(strings)
            entries += struct.pack("=iIIIQ", 0x303, at + library.rindex("/") + 2, at, 0, 0)
            strings += f"/{library}\0".encode()
        header = b"glibc-ld.so.cache1.1" + struct.pack("=II20x", len(libraries), len(strings))
        self.path("etc/ld.so.cache").write_bytes(header + entries + strings)


def nixos(host: Host, version: str) -> None:
    package = f"opt/store/nvidia-x11-{version}/lib"
    host.driver(package, version)
    for file in (host.root / package).iterdir():
        host.link(f"opt/store/drivers-{version}/lib/{file.name}", f"{package}/{file.name}")
    host.link("run/opengl-driver", f"opt/store/drivers-{version}")
    host.decoys(package)
    host.kernel_module(version)


def ubuntu(host: Host, version: str) -> None:
    host.driver(MULTIARCH, version)
    host.link(f"{MULTIARCH}/libcuda.so", f"{MULTIARCH}/libcuda.so.1")
    host.decoys(MULTIARCH)
    host.kernel_module(version, CLOSED_MODULE)


def debian(host: Host, version: str) -> None:
    """The files are in a private directory; only some are linked out, through alternatives."""
    private = f"{MULTIARCH}/nvidia/current"
    host.driver(private, version)
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        host.link(f"etc/alternatives/nvidia--{name}", f"{private}/{name}")
        host.link(f"{MULTIARCH}/{name}", f"etc/alternatives/nvidia--{name}")
    gpucomp = f"libnvidia-gpucomp.so.{version}"
    host.path(f"{private}/{gpucomp}").replace(host.path(f"{MULTIARCH}/{gpucomp}"))
    host.decoys(MULTIARCH)
    host.kernel_module(version, CLOSED_MODULE)


def fedora(host: Host, version: str) -> None:
    """/usr/lib is for 32-bit libraries, and there is no libcuda.so."""
    host.driver("usr/lib64", version)
    image = bytearray(host.path("usr/lib64/libcuda.so.1").read_bytes())
    image[4] = 1
    host.path("usr/lib/libcuda.so.1").write_bytes(image)
    host.decoys("usr/lib64")
    host.kernel_module(version)


def arch(host: Host, version: str) -> None:
    host.driver("usr/lib", version)
    host.link("usr/lib64", "usr/lib")
    host.decoys("usr/lib")
    host.kernel_module(version)


def wsl(host: Host, version: str) -> None:
    """Plain files with no version in their names, and a Linux driver installed by mistake."""
    store = f"usr/lib/wsl/drivers/nv.inf_{version}"
    host.put(f"{store}/libcuda.so.1.1", "libcuda.so.1", version, "CUDA")
    host.put(f"{store}/libnvidia-ml.so.1", "libnvidia-ml.so.1", version, "NVML")
    host.put("usr/lib/wsl/lib/libdxcore.so", "libdxcore.so", version, "DXCORE")
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        host.put(f"usr/lib/wsl/lib/{name}", name, version, "RELAY")
    host.decoys("usr/lib/wsl/lib")
    host.driver("usr/lib64", OLD)


def kubernetes(host: Host, version: str) -> None:
    """The node's driver under /usr/local/nvidia, in an image with the toolkit's stub cached."""
    host.driver("usr/local/nvidia/lib64", version)
    host.decoys("usr/local/nvidia/lib64")
    host.put("usr/local/cuda/lib64/stubs/libcuda.so.1", "libcuda.so.1", "stub", "CUDA")
    host.loader_cache("usr/local/cuda/lib64/stubs/libcuda.so.1")
    host.kernel_module(version)


def bare_container(host: Host, version: str) -> None:
    """The versioned files are mounted, but no ldconfig has made their links."""
    host.driver("usr/lib64", version, links=False)
    host.decoys("usr/lib64")
    host.kernel_module(version)


def forward_compatible(host: Host, version: str) -> None:
    """A newer libcuda that the container runtime has enabled, over an older module and NVML."""
    host.driver("usr/lib64", OLD)
    host.driver("usr/local/cuda/compat", version, nvml=False)
    host.decoys("usr/local/cuda/compat")
    host.loader_cache("usr/local/cuda/compat/libcuda.so.1", "usr/lib64/libcuda.so.1")
    host.kernel_module(OLD)


def tegra(host: Host, version: str) -> None:
    """libcuda has no version in its name, and is linked to a chain of board libraries."""
    at = f"{MULTIARCH}/nvidia"
    host.driver(at, version)
    host.path(f"{at}/libcuda.so.{version}").unlink()
    host.put(f"{at}/libcuda.so.1.1", "libcuda.so.1", version, "CUDA", ("libnvrm_gpu.so",))
    host.link(f"{at}/libcuda.so.1", f"{at}/libcuda.so.1.1")
    host.put(f"{at}/libnvrm_gpu.so", "libnvrm_gpu.so", version, needs=("libnvos.so",))
    host.put(f"{at}/libnvos.so", "libnvos.so", version, needs=("libstdc++.so.6",))
    host.decoys(at)
    host.kernel_module(version)


def jetpack(host: Host, version: str, flavour: str = "openrm") -> None:
    """From JetPack 7.2 libcuda lies apart from the rest, and NVML's name has no version."""
    tegra(host, version)
    rest, at = f"{MULTIARCH}/nvidia", f"opt/nvidia/l4t-gpu-libs/{flavour}"
    host.path(f"{rest}/libcuda.so.1").unlink()
    host.path(f"{rest}/libcuda.so.1.1").replace(host.path(f"{at}/libcuda.so.1.1"))
    host.link(f"{at}/libcuda.so.1", f"{at}/libcuda.so.1.1")
    host.path(f"{rest}/libnvidia-ml.so.{version}").replace(host.path(f"{rest}/libnvidia-ml.so.1"))


LAYOUTS = {
    layout.__name__: layout
    for layout in (
        *(nixos, ubuntu, debian, fedora, arch, wsl),
        *(kubernetes, bare_container, forward_compatible, tegra, jetpack),
    )
}


def expected_events(layout: str, version: str) -> dict[str, str]:
    """What the log holds once cuInit and nvmlInit have been called."""
    # WSL's driver opens its compilers by their path in the store, which needs no help.
    compilers = "absent" if layout == "wsl" else version
    return {
        "cuInit": version,
        "nvmlInit": OLD if layout == "forward_compatible" else version,
        **dict.fromkeys(("ptxjitcompiler", "nvvm", "gpucomp"), compilers),
        "decoy": "absent",
    }


def read_events(log: Path) -> dict[str, str]:
    lines = log.read_text().splitlines() if log.exists() else []
    return dict(line.split(" ", 1) for line in lines)
