"""Computes on each NVIDIA card and compares with the CPU. With no card it fails."""

import argparse
import functools
import os
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch  # type: ignore[import-not-found, unused-ignore]
from torch.utils import cpp_extension  # type: ignore[import-not-found, unused-ignore]

# The flake's app names the program by its path, which is right from any folder.
DOCTOR = f"`{os.environ.get('WHEELMOOR_PROGRAM', 'wheelmoor')} doctor` says why, and what to do."
# Of the largest reference value. TF32 and half precision keep about three digits.
TOLERANCE = 1e-2

Operation = Callable[..., torch.Tensor]


class CheckError(Exception):
    """A computation ran, but not where or as it should."""


@dataclass(frozen=True)
class Check:
    name: str
    shapes: tuple[tuple[int, ...], ...]
    operation: Operation  # Runs on the card.
    reference: Operation  # Runs on the CPU in double precision.
    dtype: torch.dtype = torch.float32


def convolution(image: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.conv2d(image, weight, padding=1)


def cudnn_convolution(image: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    # Without cuDNN, conv2d would quietly use a kernel of torch's own.
    if image.is_cuda and not torch.backends.cudnn.is_acceptable(image):
        raise CheckError("torch would not use cuDNN")
    return convolution(image, weight)


def plain_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    return (query @ key.transpose(-2, -1) / query.shape[-1] ** 0.5).softmax(-1) @ value


def fused_attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.scaled_dot_product_attention(query, key, value)


def kernel(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    return (left.sin() * right + left.relu()).sum(-1)


def compiled_kernel(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    # The environment can tell torch to skip compiling, or to hide that it failed.
    def only_compiled(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        if not torch.compiler.is_compiling():
            raise CheckError("torch.compile ran the function uncompiled")
        return kernel(left, right)

    return torch.compile(only_compiled, fullgraph=True)(left, right)


CHECKS = (
    Check("matmul", ((512, 384), (384, 256)), torch.matmul, torch.matmul),
    Check("cuDNN convolution", ((4, 16, 32, 32), (32, 16, 3, 3)), cudnn_convolution, convolution),
    Check("attention", ((2, 4, 128, 64),) * 3, fused_attention, plain_attention, torch.float16),
    Check("compiled kernel", ((256, 512),) * 2, compiled_kernel, kernel),
)


CUDA_KERNEL = """
#include <ATen/ops/empty_like.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/library.h>

__global__ void multiply(const float *left, const float *right, float *result) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    result[index] = left[index] * right[index];
}

at::Tensor product(const at::Tensor &left, const at::Tensor &right) {
    c10::cuda::CUDAGuard guard(left.device());
    at::Tensor result = at::empty_like(left);
    multiply<<<left.size(0), left.size(1), 0, c10::cuda::getCurrentCUDAStream()>>>(
        left.data_ptr<float>(), right.data_ptr<float>(), result.data_ptr<float>());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    return result;
}

TORCH_LIBRARY(wheelmoor_check, library) {
    library.def("product(Tensor left, Tensor right) -> Tensor", product);
}
"""


@functools.cache
def build_cuda_kernel() -> str:
    """Compile and load it, and give the library's path."""
    source = Path(cpp_extension.get_default_build_root(), "wheelmoor_check.cu")
    if not source.is_file() or source.read_text() != CUDA_KERNEL:
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(CUDA_KERNEL)
    return str(cpp_extension.load("wheelmoor_check", [str(source)], is_python_module=False))


def cuda_kernel(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    build_cuda_kernel()
    return torch.ops.wheelmoor_check.product(left, right)


WITH_TOOLKIT = Check("kernel compiled by nvcc", ((64, 256),) * 2, cuda_kernel, torch.mul)


def relative_error(check: Check, device: torch.device) -> float:
    """Run one check; raise unless the result was made on `device` and is right."""
    generator = torch.Generator().manual_seed(0)
    inputs = [torch.randn(shape, generator=generator).to(check.dtype) for shape in check.shapes]
    expected = check.reference(*(tensor.double() for tensor in inputs))
    result = check.operation(*(tensor.to(device) for tensor in inputs))
    if result.device != device:
        raise CheckError(f"the result is on {result.device}, not on {device}")
    if result.shape != expected.shape:
        raise CheckError(f"the result has shape {tuple(result.shape)}")
    error = float((result.cpu().double() - expected).abs().max() / expected.abs().max())
    if not error <= TOLERANCE:  # Also catches NaN.
        raise CheckError(f"the result differs from the CPU's by {error:.1e}")
    return error


def count_failures(checks: tuple[Check, ...], device: torch.device) -> int:
    """Run every check, printing a line for each."""
    failures = 0
    for check in checks:
        start = time.monotonic()
        try:
            error = relative_error(check, device)
        except Exception as problem:  # CUDA, cuDNN and the compilers each have their own kinds.
            failures += 1
            print(f"  FAILED  {check.name}: {type(problem).__name__}: {problem}", flush=True)
        else:
            seconds = time.monotonic() - start
            print(f"  ok      {check.name}: error {error:.1e}, {seconds:.1f} s", flush=True)
    return failures


def card_names() -> list[str]:
    if not torch.version.cuda:
        raise CheckError(f"torch {torch.__version__} was built without CUDA")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The exception repeats them.
        torch.cuda.init()
    names = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    if not names:
        raise CheckError("CUDA lists none")
    return names


def main() -> int:
    argparse.ArgumentParser(prog="gpu-check", description=__doc__).parse_args()
    try:
        names = card_names()
    except Exception as problem:
        print(f"gpu-check: no usable NVIDIA card: {problem}\n{DOCTOR}", file=sys.stderr)
        return 1
    print(f"torch {torch.__version__}, CUDA {torch.version.cuda}")
    checks: tuple[Check, ...] = CHECKS
    # torch would also take /usr/local/cuda, which may be for another CUDA or another compiler.
    if Path(os.environ.get("CUDA_HOME") or os.devnull, "bin/nvcc").exists():
        checks += (WITH_TOOLKIT,)
    else:
        print("no CUDA toolkit is in this shell, so no kernel is compiled by nvcc")
    failures = 0
    for index, name in enumerate(names):
        print(f"cuda:{index} {name}", flush=True)
        failures += count_failures(checks, torch.device("cuda", index))
    if failures:
        print(f"gpu-check: {failures} failed. {DOCTOR}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
