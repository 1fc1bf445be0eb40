"""`cuda_extension.py GPU_CHECK`: with the toolkit and no card, CUDA code compiles and loads."""

import ctypes
import re
import runpy
import subprocess
import sys
from pathlib import Path

import torch

# gpu-check's own kernel, through cpp_extension.
library = Path(runpy.run_path(sys.argv[1])["build_cuda_kernel"]())
assert "Tensor left, Tensor right" in str(torch.ops.wheelmoor_check.product.default._schema)
built_for = set(re.findall(r"code=(sm_\w+)", library.with_name("build.ninja").read_text()))
assert built_for == set(re.findall(r"sm_\w+", torch._C._cuda_getArchFlags())), built_for

Path("kernel.cu").write_text("""
__global__ void nothing() {}
extern "C" int version() { int found; cudaRuntimeGetVersion(&found); return found; }
""")
Path("setup.py").write_text("""
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(ext_modules=[CUDAExtension("kernel", ["kernel.cu"])], cmdclass={"build_ext": BuildExtension})
""")
subprocess.run([sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"], check=True)
(extension,) = Path.cwd().glob("kernel.*.so")
major, minor = map(int, torch.version.cuda.split("."))
assert ctypes.CDLL(str(extension)).version() == major * 1000 + minor * 10
