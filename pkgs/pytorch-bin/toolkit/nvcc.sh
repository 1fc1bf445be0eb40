#!/bin/bash
# nvcc, with a host compiler that fits it unless the caller names another.
export NVCC_CCBIN=${NVCC_CCBIN:-@hostCompiler@/bin/g++} PATH=${PATH:+$PATH:}@hostCompiler@/bin
exec @out@/bin/.nvcc "$@"
