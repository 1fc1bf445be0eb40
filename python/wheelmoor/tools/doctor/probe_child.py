"""Runs in the examined interpreter (3.7 and later): `python -c SOURCE ANSWER_FILE QUESTION ARG...`.

There are three questions. `path` asks for the module search path. `driver` asks what CUDA says,
once a copy of the driver finder has loaded it as an import would. `kernels` asks for the
architectures that a torch was compiled for.
"""

from __future__ import annotations

import sys

# `typing` is not imported, because a typing.py in the working directory would be found first.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_COMPUTE_CAPABILITY_MAJOR, _COMPUTE_CAPABILITY_MINOR = 75, 76  # CUdevice_attribute in cuda.h.

SEARCH_PATH = list(sys.path)
sys.path[:] = filter(None, SEARCH_PATH)  # The working directory must not shadow our own imports.


def ask_driver(module: str, root: str) -> dict[str, object]:
    import ctypes
    import os
    import runpy

    runpy.run_path(module)["load"](root=root)
    cuda = ctypes.CDLL("libcuda.so.1")

    def number(function: str, *arguments: int) -> int:
        value = ctypes.c_int()
        getattr(cuda, function)(ctypes.byref(value), *arguments)
        return value.value

    def card(index: int) -> dict[str, object]:
        device, name = number("cuDeviceGet", index), ctypes.create_string_buffer(256)
        cuda.cuDeviceGetName(name, len(name), device)
        major = number("cuDeviceGetAttribute", _COMPUTE_CAPABILITY_MAJOR, device)
        minor = number("cuDeviceGetAttribute", _COMPUTE_CAPABILITY_MINOR, device)
        return {"name": name.value.decode(errors="replace"), "capability": [major, minor]}

    def opens(name: str) -> bool:
        try:
            return bool(ctypes.CDLL(name, os.RTLD_LOCAL))
        except OSError:
            return False

    status = cuda.cuInit(0)
    return {
        "status": status,
        "api": number("cuDriverGetVersion"),
        "cards": [card(index) for index in range(0 if status else number("cuDeviceGetCount"))],
        "absent": [
            n for n in ("libnvidia-ml.so.1", "libnvidia-ptxjitcompiler.so.1") if not opens(n)
        ],
    }


def ask_torch(site: str) -> object:
    if site not in sys.path:  # Then `site` is the working directory, which was removed above.
        sys.path.insert(0, site)
    torch = __import__("torch")
    # torch.cuda.get_arch_list() would start CUDA, and is empty where that fails.
    if not hasattr(torch._C, "_cuda_getArchFlags"):
        return ""
    return torch._C._cuda_getArchFlags()


def main() -> None:
    import json

    destination, question, *arguments = sys.argv[1:]
    questions: dict[str, Callable[..., object]]
    questions = {"path": SEARCH_PATH.copy, "driver": ask_driver, "kernels": ask_torch}
    try:
        answer = {"answer": questions[question](*arguments)}
    except (OSError, AttributeError) as error:
        answer = {"failure": str(error)}
    with open(destination, "w") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main()
