"""Compile and call a custom operator."""

from pathlib import Path

import paddle
from paddle.utils.cpp_extension import load

Path("twice.cc").write_text("""
#include "paddle/extension.h"
std::vector<paddle::Tensor> twice(const paddle::Tensor &x) { return {x + x}; }
PD_BUILD_OP(twice).Inputs({"X"}).Outputs({"Out"}).SetKernelFn(PD_KERNEL(twice));
""")
module = load("twice", ["twice.cc"], extra_cxx_cflags=["-O0"])
assert module.twice(paddle.to_tensor([1.0, 2.0])).tolist() == [2, 4]
