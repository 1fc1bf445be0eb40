"""Loads the host's NVIDIA driver, and nothing else of the host's, into this process.

Nix's loader searches none of the host's directories, but it answers a request by name with a
library that is already loaded under that soname. So the driver's files are opened by path, once.

This file is copied into each GPU package: it stands alone, runs on Python 3.7 and imports little.
`root` is a prefix for the host's fixed paths, for examining a tree that is not mounted at `/`.
"""

from __future__ import annotations

import os
import sys

VARIABLE = "WHEELMOOR_DRIVER"
CUDA = "libcuda.so.1"
NVML = "libnvidia-ml.so.1"
NIXOS_LINK = "/run/opengl-driver/lib"
WSL = "/usr/lib/wsl/lib"
PACKAGE_FOLDERS = [os.path.dirname(os.path.abspath(__file__))]
"""Where the package has native files. Their search paths have what the driver needs."""
# Searched after the host's loader cache, which images often lack. {} is the multiarch name.
_USUAL = (
    *("/usr/lib/{}", "/usr/lib64", "/usr/lib", "/usr/lib/{}/nvidia/current", "/usr/lib64/nvidia"),
    *("/usr/local/nvidia/lib64", "/usr/local/nvidia/lib"),  # Containers
    *("/usr/lib/{}/nvidia", "/usr/lib/{}/tegra"),  # Tegra
)
# From JetPack 7.2 on, libcuda is in a subfolder of this folder, while the rest of the driver stays
# in its earlier place.
_JETPACK = "/opt/nvidia/l4t-gpu-libs/"
# What libcuda opens by name on first use; {} is the driver's version. Its debugger back end is
# left out: that one runs much code when loaded, and one build of it aborts the process.
_COMPANIONS = (
    *("libnvidia-gpucomp.so.{}", "libnvidia-ptxjitcompiler.so.1", "libnvidia-tileiras.so.{}"),
    *("libnvidia-nvvm.so.4", "libnvidia-nvvm70.so.4"),
    *("libnvidia-pkcs11.so.{}", "libnvidia-pkcs11-openssl3.so.{}"),
    *("libnvdxgdmal.so.1", "libnvcuextend.so", "libnvcucompat.so"),  # WSL, Tegra, Tegra
)
_NEEDED, _HASH, _STRTAB, _SYMTAB, _STRSZ, _SYMENT, _SONAME = 1, 4, 5, 6, 10, 11, 14
_RPATH, _RUNPATH = 15, 29


def load(unversioned: bool = False, root: str = "") -> None:
    """Make the driver loadable by name; `unversioned` adds `libcuda.so`. Never raises."""
    if sys.platform != "linux" or is_off():
        return
    state = _state()
    try:
        if "library" not in state:
            state["library"] = ""
            state["library"] = _load_driver(root)
        if unversioned and state["library"] and "alias" not in state:
            state["alias"] = "libcuda.so"
            _alias("libcuda.so", CUDA)
    except Exception as error:  # The package must still import, and compute on the CPU.
        _warn(
            f"cannot load the NVIDIA driver: {error}. Run `wheelmoor doctor`, or set {VARIABLE} "
            "to another driver's directory or to `off`."
        )


def find_directory(root: str = "") -> str | None:
    """The directory with the `libcuda.so.1` that this process uses, to link against."""
    library = find_library(root) if sys.platform == "linux" else None
    if not library or fault(library):
        return None
    real = os.path.realpath(library)
    places = _homes(library) + directories(root)
    return next((at for at in places if os.path.realpath(f"{at}/{CUDA}") == real), None)


def find_library(root: str = "") -> str | None:
    """Return the path of the driver's libcuda, or None.

    If WHEELMOOR_DRIVER is `off`, only a driver that Nix's loader reaches unaided is returned.
    """
    mapped = _state().get("library") or _mapped("libcuda.so")
    setting = os.environ.get(VARIABLE, "")
    if setting and not is_off():
        chosen = named_by(setting, root)
        if not chosen:
            _warn(
                f"ignoring {VARIABLE}={setting}: no NVIDIA driver for this machine is there. Set "
                f"it to the directory that holds {CUDA} (not a stub), or to `off`."
            )
        elif mapped and os.path.realpath(mapped) != os.path.realpath(chosen):
            _warn(f"ignoring {VARIABLE}={setting}: {mapped} was loaded first. Import this earlier.")
        else:
            return chosen
    if mapped:
        return mapped
    kernel = kernel_version(root)
    users = library_path() + ([root + NIXOS_LINK] if is_off() else [])
    found = _drivers(users, kernel)
    if not found and not is_off():
        found = _drivers(directories(root), kernel)
        found.sort(key=lambda path: not suits_kernel(path, kernel))
    return found[0] if found else None


def is_off() -> bool:
    return os.environ.get(VARIABLE, "").strip().lower() == "off"


def named_by(setting: str, root: str = "") -> str | None:
    """The driver that a value of the variable names, as a directory or as the file itself."""
    path = os.path.abspath(os.path.expanduser(setting))
    if os.path.basename(path).startswith("libcuda.so") and not fault(path):
        return path
    return next(iter(_drivers([path], kernel_version(root))), None)


def library_path() -> list[str]:
    entries = os.environ.get("LD_LIBRARY_PATH", "").replace(";", ":").split(":")
    return [os.path.abspath(entry) for entry in entries if entry]


def directories(root: str = "") -> list[str]:
    """Where the host may keep the driver, best first."""
    usual = [path.format(os.uname().machine + "-linux-gnu") for path in _USUAL]
    # An image may hold both of JetPack's folders, so the kernel module decides between them. Orin's
    # module is nvgpu, and Thor's is the open one.
    usual.append(_JETPACK + ("nvgpu" if os.path.exists(root + "/sys/module/nvgpu") else "openrm"))
    return [root + path for path in dict.fromkeys([NIXOS_LINK, WSL, *_cached(root), *usual])]


def kernel_version(root: str = "") -> str | None:
    """The running kernel module's version. The open module words the line differently."""
    line = _read(root + "/proc/driver/nvidia/version").partition(b"\n")[0]
    words = (line + b" " + _read(root + "/sys/module/nvidia/version")).decode("latin-1").split()
    return next((word for word in words if version_key(word)), None)


def file_version(path: str) -> str | None:
    """The driver version in a library's real name. WSL's and Tegra's libcuda carry none."""
    suffix = os.path.basename(os.path.realpath(path)).partition(".so.")[2]
    return suffix if version_key(suffix) else None


def version_key(text: str) -> tuple[int, ...]:
    """`550.54.15` as numbers; empty for anything that is not a driver version."""
    parts = text.split(".")
    valid = len(parts) > 1 and len(parts[0]) > 2 and all(part.isdecimal() for part in parts)
    return tuple(map(int, parts)) if valid else ()


def suits_kernel(path: str, kernel: str | None) -> bool:
    """Versions must be equal, except that a forward-compatibility libcuda may be newer."""
    version = file_version(path)
    if not version or not kernel or version == kernel:
        return True
    # Containers keep a forward-compatibility libcuda in a directory of its own, or mount it beside
    # the libcuda that matches the kernel module.
    forward = _in_compat(path) or os.path.exists(f"{_homes(path)[1]}/libcuda.so.{kernel}")
    return forward and version_key(version) > version_key(kernel)


def fault(path: str) -> str | None:
    """Why this file can't be part of the driver, or None."""
    if not os.path.isfile(path):
        return "missing"
    if not _dynamic(path):
        return "not a whole library for this machine"
    # The CUDA toolkit's stubs get copied to other folders, so their contents are checked too. The
    # stub libcuda names the whole API but never calls dlopen.
    data = _read(path) if os.path.getsize(path) < 1 << 19 else b""
    hollow = data.count(b"\0cu") > 200 and b"dlopen" not in data
    in_stubs = os.path.dirname(os.path.realpath(path)).endswith("/stubs")
    return "a stub" if in_stubs or hollow or b"is a stub library" in data else None


def _state() -> dict[str, str]:
    """Shared by all copies of this file in the process."""
    state: dict[str, str] = vars(sys).setdefault("_wheelmoor_driver", {})
    return state


def _warn(message: str) -> None:
    # Not warnings.warn, which `-W error` would turn into a failed import.
    if message not in _state():
        _state()[message] = "shown"
        try:  # noqa: SIM105
            sys.stderr.write(f"wheelmoor: {message}\n")
        except (AttributeError, OSError, ValueError):
            pass


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _mapped(prefix: str) -> str | None:
    for line in _read("/proc/self/maps").splitlines():
        if b"/" + prefix.encode() in line:
            path = os.fsdecode(line[line.index(b"/") :]).replace(" (deleted)", "")
            if os.path.basename(path).startswith(prefix):
                return path
    return None


def _cached(root: str) -> list[str]:
    """The driver's directories in the host's loader cache, in the host's order of preference."""
    data = _read(root + "/etc/ld.so.cache")
    start = data.find(b"glibc-ld.so.cache1.1")  # An older table may come before it.
    if start < 0 or b"libcuda.so" not in data:
        return []
    data = data[start:]
    end = min(48 + 24 * int.from_bytes(data[20:24], sys.byteorder), len(data))
    starts = (int.from_bytes(data[at + 8 : at + 12], sys.byteorder) for at in range(48, end, 24))
    paths = [os.path.split(os.fsdecode(data[at : data.find(b"\0", at)])) for at in starts]
    names = (CUDA, NVML, "libdxcore.so")
    return [place for wanted in names for place, name in paths if name == wanted]


def _drivers(places: list[str], kernel: str | None) -> list[str]:
    # A container that never ran ldconfig has the versioned file and no link to it.
    names = [CUDA] + ([f"libcuda.so.{kernel}"] if kernel else [])
    return [f"{at}/{name}" for at in places for name in names if not fault(f"{at}/{name}")]


def _in_compat(library: str) -> bool:
    return any(part.endswith("compat") for part in _homes(library)[1].split("/")[-2:])


def _homes(library: str) -> list[str]:
    return [os.path.dirname(library), os.path.dirname(os.path.realpath(library))]


def _dynamic(path: str) -> list[tuple[int, str]]:
    """The dynamic section's tags, with the text of those that name something; empty if unusable."""
    import struct

    try:
        with open(path, "rb") as file:
            header, size = file.read(64), os.fstat(file.fileno()).st_size
            if header[:6] != b"\x7fELF\2\1" or header[16:20] != b"\3\0" + _machine():
                return []
            at, count = struct.unpack_from("<Q16xH", header, 32)
            table = list(
                struct.iter_unpack("<I4xQQ8xQ16x", os.pread(file.fileno(), 56 * count, at))
            )
            if any(offset + length > size for _, offset, _, length in table):
                return []  # Mapping a file cut short would kill the process.
            at, length = next((offset, n) for kind, offset, _, n in table if kind == 2)
            tags = list(struct.iter_unpack("<qQ", os.pread(file.fileno(), length // 16 * 16, at)))
            base = dict(tags)[_STRTAB]
            base += next(o - v for kind, o, v, n in table if kind == 1 and v <= base < v + n)
            named = (_NEEDED, _SONAME, _RPATH, _RUNPATH)
            texts = [
                (t, os.pread(file.fileno(), 8192, base + v) if t in named else b"") for t, v in tags
            ]
            return [(tag, os.fsdecode(text.partition(b"\0")[0])) for tag, text in texts]
    except (OSError, KeyError, OverflowError, StopIteration, ValueError, struct.error):
        return []


def _machine() -> bytes:
    return {"x86_64": b"\x3e\0", "aarch64": b"\xb7\0"}.get(os.uname().machine, b"")


def _load_driver(root: str) -> str:
    library = find_library(root)
    if not library:
        return ""
    homes, kernel = _homes(library), kernel_version(root)
    version = file_version(library) or kernel
    if _JETPACK in homes[1]:
        homes.append(f"{root}/usr/lib/{os.uname().machine}-linux-gnu/nvidia")
    everywhere = homes + library_path() + directories(root)

    def locate(name: str, wanted: str | None = version, places: list[str] = homes) -> str | None:
        """Return the path of one of the driver's libraries, or None.

        A file named for the wanted version is taken from any folder. Failing that, `name` is taken
        from `places`, unless its real name shows another version.
        """
        exact = [f"{at}/{name.partition('.so')[0]}.so.{wanted}" for at in everywhere if wanted]
        for path in exact + [f"{at}/{name}" for at in places]:
            if not fault(path) and (not wanted or file_version(path) in (None, wanted)):
                return path
        return None

    def bring(name: str, path: str | None, optional: bool, chain: tuple[str, ...] = ()) -> None:
        """Open `path` after the libraries that it needs.

        The driver's libraries come from the host, and all others from our own folders.
        """
        if not path or name in chain or _is_loaded(name):
            return
        tags = _dynamic(path)
        try:
            for needed in (text for tag, text in tags if tag == _NEEDED):
                if needed.startswith(("libnv", "libcuda", "libdxcore")):
                    bring(needed, locate(needed, version, everywhere), optional, (*chain, name))
                elif not _load_own(needed) and optional:
                    return
            _open(path)
            if (_SONAME, name) not in tags:
                _alias(name, path)
        except OSError:
            if not optional:
                raise

    # WSL's libcuda only passes calls on to a file that libdxcore finds, so libdxcore comes first.
    if not file_version(library):
        bring("libdxcore.so", locate("libdxcore.so", None, everywhere), True)
    bring(CUDA, library, False)
    for name in (pattern.format(version) for pattern in _COMPANIONS):
        bring(name, locate(name), True)
    # NVML goes with the kernel module, which is older than a forward-compatibility libcuda.
    apart = _in_compat(library) or not version
    wanted = kernel if apart or (kernel and suits_kernel(library, kernel)) else version
    bring(NVML, locate(NVML, wanted, everywhere if apart else homes), True)
    return library


def _open(name: str, flags: int = 0) -> None:
    import ctypes

    ctypes.CDLL(name, os.RTLD_LOCAL | flags)  # ctypes never closes a library.


def _is_loaded(name: str) -> bool:
    try:
        _open(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def _load_own(name: str) -> bool:
    """Load a runtime library from beside our libc, or from where this package's libraries look."""
    if _is_loaded(name):
        return True
    places = [os.path.dirname(_mapped("libc.so") or _mapped("libc-") or "")]
    if not os.path.exists(f"{places[0]}/{name}"):
        import glob

        patterns = [glob.escape(at) + end for at in PACKAGE_FOLDERS for end in ("/*.so", "/*/*.so")]
        for library in (file for pattern in patterns for file in sorted(glob.glob(pattern))):
            paths = [text for tag, text in _dynamic(library) if tag in (_RPATH, _RUNPATH)]
            places += ":".join(paths).split(":")
    for place in places:
        if place.startswith("/") and _dynamic(f"{place}/{name}"):
            _open(f"{place}/{name}")
            return True
    return False


def _alias(name: str, target: str) -> None:
    """Load an empty library whose soname is `name` and which needs `target`.

    dlsym also searches the libraries that a library needs, so it finds the symbols of `target`.
    """
    import ctypes
    import struct

    # The library is one segment. It holds the headers, 8 dynamic tags at offset 232, a null symbol
    # at 360, a hash table at 384, and then the strings.
    strings = b"\0%s\0%s\0" % (os.fsencode(name), os.fsencode(target))
    size = 400 + len(strings)
    image = b"\x7fELF\2\1\1".ljust(16, b"\0") + b"\3\0" + _machine()
    image += struct.pack("<IQQQI6H", 1, 0, 64, 0, 0, 64, 56, 3, 0, 0, 0)
    # The library needs a PT_GNU_STACK header, because the loader would otherwise make the process's
    # stacks executable.
    page, gnu_stack = os.sysconf("SC_PAGESIZE"), 0x6474E551
    for kind, at, length, align in ((1, 0, size, page), (2, 232, 128, 8), (gnu_stack, 0, 0, 16)):
        # The last of these three program headers describes the stack.
        image += struct.pack("<II6Q", kind, 6, at, at, at, length, length, align)
    image += struct.pack("<6Q", _SONAME, 1, _NEEDED, len(name) + 2, _HASH, 384)
    image += struct.pack("<8Q", _SYMTAB, 360, _SYMENT, 24, _STRTAB, 400, _STRSZ, len(strings))
    image += bytes(16 + 24) + struct.pack("<4I", 1, 1, 0, 0) + strings

    descriptor = ctypes.CDLL(None).memfd_create(b"wheelmoor-alias", 1)  # Closed on exec.
    if descriptor >= 0 and os.path.exists(f"/proc/self/fd/{descriptor}"):
        # The descriptor stays open. If its number were reused, the loader would mistake the next
        # file with that number for this library.
        os.write(descriptor, image)
        _open(f"{os.path.realpath('/proc/self')}/fd/{descriptor}")
    else:
        import tempfile

        with tempfile.NamedTemporaryFile(prefix="wheelmoor-alias-", buffering=0) as file:
            file.write(image)
            _open(file.name)
