#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <iostream>

int main() { std::cout << at::arange(11).sum().item<int64_t>() << "\n"; }
