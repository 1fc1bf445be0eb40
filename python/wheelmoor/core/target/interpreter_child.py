"""Prints what wheelmoor must know of the interpreter that runs this file, as a Python literal."""

import sys

if __name__ == "__main__":
    del sys.path[0]  # wheelmoor's own modules must not hide the standard library's.

import os
import platform


def markers() -> "dict[str, str]":
    """The variables of dependency markers, as the packaging specifications define them."""
    version = sys.implementation.version
    implementation_version = ".".join(map(str, version[:3]))
    if version.releaselevel != "final":
        implementation_version += version.releaselevel[0] + str(version.serial)
    return {
        "implementation_name": sys.implementation.name,
        "implementation_version": implementation_version,
        "os_name": os.name,
        "platform_machine": platform.machine(),
        "platform_python_implementation": platform.python_implementation(),
        "platform_release": platform.release(),
        "platform_system": platform.system(),
        "platform_version": platform.version(),
        "python_full_version": platform.python_version().rstrip("+"),
        "python_version": ".".join(map(str, sys.version_info[:2])),
        "sys_platform": sys.platform,
    }


if __name__ == "__main__":
    print(ascii((sys.executable, sys.version_info[:2], sys.abiflags, markers())))
