"""Compile a kernel for an H100 with triton's own ptxas, and build a launcher as triton would.

Usage: triton_ahead_of_time.py CC, where CC only builds a made-up driver.
"""

import os
import subprocess
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import libraries, library_dirs
from triton.runtime.build import compile_module_from_src


@triton.jit
def twice(pointer):
    offsets = tl.arange(0, 128)
    tl.store(pointer + offsets, tl.load(pointer + offsets) * 2)


source = triton.compiler.ASTSource(twice, signature={"pointer": "*fp32"})
kernel = triton.compile(source, target=GPUTarget("cuda", 90, 32))
assert ".target sm_90" in kernel.asm["ptx"]
assert kernel.asm["cubin"].startswith(b"\x7fELF")

# There is no /sbin/ldconfig here, and the driver lies beside a libc that must not be linked.
driver = Path("driver").resolve()
driver.mkdir()
command = [
    sys.argv[1],
    "-shared",
    "-xc",
    "-",
    "-Wl,-soname,libcuda.so.1",
    "-o",
    driver / "libcuda.so.1",
]
subprocess.run(command, input=b"int cuInit(unsigned flags) { return 100; }", check=True)
for decoy in ("libc.so", "libgcc_s.so"):
    (driver / decoy).write_text("not a library")
os.environ["WHEELMOOR_DRIVER"] = str(driver)

module = compile_module_from_src(
    """#include <Python.h>
    int cuInit(unsigned flags);
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "launcher", NULL, -1};
    PyMODINIT_FUNC PyInit_launcher(void) {
        PyObject *module = PyModule_Create(&definition);
        PyModule_AddIntConstant(module, "status", cuInit(0));
        return module;
    }""",
    "launcher",
    library_dirs=library_dirs(),
    libraries=libraries,
)
assert module.status == 100

# torch's CUTLASS linking asks the same question.
from torch._inductor.codegen.cuda.compile_utils import _cuda_driver_lib_dirs  # noqa: E402

assert _cuda_driver_lib_dirs() == [str(driver)]
