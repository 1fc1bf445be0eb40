# shellcheck shell=bash
# Tells torch, setuptools and CMake where the toolkit is. The user's own settings win.
export CUDA_HOME=${CUDA_HOME:-@out@}
export CUDA_PATH=${CUDA_PATH:-$CUDA_HOME} CUDAToolkit_ROOT=${CUDAToolkit_ROOT:-$CUDA_HOME}
export CUDACXX=${CUDACXX:-$CUDA_HOME/bin/nvcc}

# torch compiles for the machine's GPU. If there is none, as in the sandbox, it needs a list.
if [[ ! -e /dev/nvidiactl && ! -e /dev/dxg ]]; then
    export TORCH_CUDA_ARCH_LIST=${TORCH_CUDA_ARCH_LIST:-"@architectures@"}
fi

# torch hands $CC to nvcc, which refuses a GCC that is too new. This replaces stdenv's CC, and so it
# runs after the hook that sets it. A CC that the user gave as a path stays.
_cudaToolkitCompiler() {
    local needed="@replacesCompiler@"
    if [[ -n $needed && $CUDA_HOME == "@out@" && ${CC-} != */* ]]; then
        export CC=@hostCompiler@/bin/gcc CXX=@hostCompiler@/bin/g++
    fi
}
postHooks+=(_cudaToolkitCompiler)
