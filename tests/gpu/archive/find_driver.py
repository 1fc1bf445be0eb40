"""Importing torch must make the driver loadable by name, and the driver must start."""

import ctypes
import os
import sys

from torch import _wheelmoor_driver as finder  # type: ignore[import-not-found, unused-ignore]

library = finder.find_library()
if not library:
    sys.exit(f"no {finder.CUDA} in {', '.join(finder.directories())}")
print(f"library: {library} -> {os.path.realpath(library)}")
print(f"kernel module: {finder.kernel_version() or 'none found'}")
status = ctypes.CDLL(finder.CUDA, os.RTLD_NOLOAD).cuInit(0)
print(f"cuInit: {status}")
sys.exit(1 if status else 0)
