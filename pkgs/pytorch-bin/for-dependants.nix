# What packages expect of nixpkgs' torch, for overlays.replace-torch.
{ lib, pkgs }:
{
  # Those of its arguments that they may pass to `override`. Most choose how to compile torch.
  arguments = [
    "MPISupport"
    "_tritonEffective"
    "blas"
    "buildDocs"
    "config"
    "cudaPackages"
    "effectiveMagma"
    "gpuTargets"
    "magma"
    "magma-cuda-static"
    "magma-hip"
    "mklDnnSupport"
    "mpi"
    "rocmPackages"
    "stdenv"
    "triton"
    "triton-cuda"
    "tritonSupport"
    "useSystemNccl"
    "withNvshmem"
    "withTensorboard"
  ];

  attributes =
    {
      args,
      package,
      cudaSupport,
      rocmSupport,
    }:
    let
      inherit (import ../builder/names.nix { inherit lib; }) ofFamily;
      runtimes = ofFamily (lib.attrNames package.wheels) "" "nvidia-cuda-runtime";
      major = lib.concatMapStrings (name: lib.versions.major package.wheels.${name}.version) runtimes;

      # Dependants compile their kernels with this toolkit, so it should have the wheel's major version.
      cudaPackages = args.cudaPackages or pkgs."cudaPackages_${major}" or pkgs.cudaPackages;
      gpuTargets = args.gpuTargets or [ ];
    in
    {
      inherit cudaSupport cudaPackages rocmSupport;
      cudaCapabilities = lib.optionals cudaSupport (
        if gpuTargets != [ ] then gpuTargets else cudaPackages.flags.cudaCapabilities
      );

      # What compiling against torch needs. Its own headers are in the wheel.
      cxxdev =
        if cudaSupport then
          pkgs.stdenvNoCC.mkDerivation {
            name = "${package.name}-cxxdev";
            dontUnpack = true;
            installPhase = "mkdir $out";
            propagatedBuildInputs = [
              package
              (cudaPackages.cccl or cudaPackages.cuda_cccl)
              cudaPackages.cuda_cudart
              cudaPackages.cuda_nvcc
              cudaPackages.cuda_nvrtc
              cudaPackages.cuda_nvtx
              cudaPackages.libcublas
              cudaPackages.libcufft
              cudaPackages.libcurand
              cudaPackages.libcusolver
              cudaPackages.libcusparse
            ];
          }
        else
          package;
    };
}
