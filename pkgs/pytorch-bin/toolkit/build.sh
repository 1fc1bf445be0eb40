# shellcheck shell=bash
# shellcheck disable=SC2154 # ../cuda-toolkit.nix sets the variables.
mkdir -p "$out"/{bin,lib/stubs,nix-support}
for site in $sites; do
    for part in "$site"/nvidia/*/{bin,include,lib,nvvm}; do
        if [[ -d $part ]]; then cp -rsf --no-preserve=mode "$part" "$out"; fi
    done
done
find "$out" \( -name __init__.py -o -name __pycache__ \) -prune -exec rm -r {} +

ln -s lib "$out/lib64"
# `-lcublas` needs libcublas.so, and the wheels have only names such as libcublas.so.13.
for library in "$out"/lib/lib*.so.*; do
    name=${library%%.so.*}.so
    [[ -e $name ]] || ln -s "${library##*/}" "$name"
done

# nvcc looks for the toolkit beside its own real file, so it must be a copy and not a link.
cp -L "$out/bin/nvcc" "$out/bin/.nvcc"
rm "$out/bin/nvcc"
substitute "$nvccWrapper" "$out/bin/nvcc" --replace-fail '#!/bin/bash' "#!$SHELL" \
    --subst-var-by out "$out" --subst-var-by hostCompiler "$hostCompiler"
chmod +x "$out/bin/nvcc"

# No wheel has the stub that `-lcuda` links against, so one is made from cuda.h. Each function returns
# 34, CUDA_ERROR_STUB_LIBRARY. No file is called libcuda.so.1, so no program loads it for the driver.
for stream in -U -D; do
    "$hostCompiler/bin/cc" -E "${stream}CUDA_API_PER_THREAD_DEFAULT_STREAM" "$out/include/cuda.h"
done | sed -nE 's/^CUresult +(cu\w+) *\(.*/int \1(void) { return 34; }/p' | sort -u >stub.c
"$hostCompiler/bin/cc" -shared -fPIC -Wl,-soname,libcuda.so.1 stub.c -o "$out/lib/stubs/libcuda.so"

# The GPU architectures that this torch was built for, in the form of TORCH_CUDA_ARCH_LIST.
architectures=$(WHEELMOOR_DRIVER=off "$torchPython" -c '
import re, torch
found = re.findall(r"sm_(\d+)(\d[a-z]?)", torch._C._cuda_getArchFlags())
print(";".join(map(".".join, found)) + "+PTX")')
substitute "$toolkitHook" "$out/nix-support/setup-hook" \
    --subst-var-by out "$out" --subst-var-by hostCompiler "$hostCompiler" \
    --subst-var-by replacesCompiler "$replacesCompiler" --subst-var-by architectures "$architectures"

# A test of the result: with nothing on PATH, nvcc must compile a kernel and link a program that runs.
cat >proof.cu <<'CUDA'
#include <cuda_fp16.h>
#include <cuda/std/array>
__global__ void twice(__half *x) { x[threadIdx.x] *= __half(2); }
int main() { int version; return cudaRuntimeGetVersion(&version) || version != CUDART_VERSION; }
CUDA
PATH='' "$out/bin/nvcc" proof.cu -o proof
./proof
