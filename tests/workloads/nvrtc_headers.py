"""torch's NVRTC finds CUDA's headers with no toolkit and no setting."""

from torch.cuda._utils import _nvrtc_compile

SOURCE = """
#include <cuda_fp16.h>
#include <cuda/std/type_traits>
extern "C" __global__ void twice(__half *x) { *x = __hadd(*x, *x); }
"""

code, _ = _nvrtc_compile(SOURCE, "twice", compute_capability="80")
assert b"twice" in code
