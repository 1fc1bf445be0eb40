# The arguments and attributes of nixpkgs' torch that its dependants use. pytorch-bin must have them too,
# to stand in for it.
{ lib, pkgs }:
{
  # Dependants may pass these to `torch.override`. Most choose how to compile torch, and are ignored.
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
      cudaToolkit,
      cudaSupport,
      rocmSupport,
    }:
    let
      inherit (import ../builder/lib/names.nix { inherit lib; }) ofFamily;
      runtimes = ofFamily (lib.attrNames package.wheels) "" "nvidia-cuda-runtime";
      major = lib.concatMapStrings (name: lib.versions.major package.wheels.${name}.version) runtimes;

      # Dependants compile their kernels with this toolkit, so it should have the wheel's major version.
      cudaPackages = args.cudaPackages or pkgs."cudaPackages_${major}" or pkgs.cudaPackages;
      gpuTargets = args.gpuTargets or [ ];

      # The CMake files of a CUDA build want a toolkit even for code that runs on the CPU.
      toolkit =
        if cudaToolkit.refusal == null && !args ? cudaPackages && args.cudaSupport or null != true then
          [ cudaToolkit ]
        else
          lib.optionals cudaSupport [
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
    in
    {
      inherit
        cudaPackages
        cudaSupport
        cudaToolkit
        rocmSupport
        ;
      cudaCapabilities = lib.optionals cudaSupport (
        if gpuTargets != [ ] then gpuTargets else cudaPackages.flags.cudaCapabilities
      );

      # What compiling against torch needs. Its own headers are in the wheel.
      cxxdev = pkgs.stdenvNoCC.mkDerivation {
        name = "${package.name}-cxxdev";
        dontUnpack = true;
        propagatedBuildInputs = [ package ] ++ toolkit;
        installPhase = ''
          torch=${package}/${package.pythonModule.sitePackages}/torch config=$out/lib/cmake/Torch
          mkdir -p $config $out/nix-support
          substitute ${./toolkit/TorchConfig.cmake} $config/TorchConfig.cmake --subst-var-by torch $torch
          ln -s $torch/share/cmake/Torch/TorchConfigVersion.cmake $config
          echo "addToSearchPath CMAKE_PREFIX_PATH $out" >$out/nix-support/setup-hook
        '';
      };
    };
}
