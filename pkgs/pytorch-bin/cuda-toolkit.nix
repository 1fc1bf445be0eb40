# pytorch-bin.cudaToolkit: NVIDIA's wheels, laid out as the one folder that build systems expect.
{
  lib,
  pkgs,
  builder,
  attribute,
  torch,
  python ? torch.pythonModule.withPackages (_: [ torch ]),
}:
let
  parts = lib.filterAttrs (name: _: lib.hasPrefix "nvidia-" name) torch.wheels // torch.tools;
  nvcc = parts.nvidia-cuda-nvcc;

  # nvcc refuses a GCC that is too new. If the facts do not know its limit, stdenv's compiler is tried,
  # and nvcc's own error shows in this build.
  newestGcc =
    (builder.factsFor {
      name = "nvidia-cuda-nvcc";
      inherit (nvcc) version;
    }).newestGcc or null;
  olderGcc = "gcc${toString newestGcc}";
  stdenvFits =
    newestGcc == null || (pkgs.stdenv.cc.isGNU && lib.versionOlder pkgs.stdenv.cc.version (toString (newestGcc + 1)));
  compiler = if stdenvFits then pkgs.stdenv.cc else pkgs.${olderGcc};

  refusal =
    if !lib.elem "cuda" torch.traits then
      "torch ${torch.version} is not a CUDA build here, so it has no cudaToolkit."
      + " C++ needs only `${attribute}.cxxdev`."
    else if !parts ? nvidia-cuda-nvcc then
      ''
        The pins of torch ${torch.version} hold no nvcc. NVIDIA publishes it as a wheel from CUDA 13 on.
        If this is a build for CUDA 13 or later, pin it again: `wheelmoor pin` now records the toolkit.
        Otherwise set CUDA_HOME to a toolkit of the same CUDA version, such as one of nixpkgs' cudaPackages.''
    else if !stdenvFits && !pkgs ? ${olderGcc} then
      "nvcc ${nvcc.version} needs GCC ${toString newestGcc} or older. Give nixpkgs a `${olderGcc}`, with an overlay."
    else
      null;
in
if refusal != null then
  builder.refuse {
    pname = "cuda-toolkit";
    inherit (torch) version;
  } refusal
else
  pkgs.stdenvNoCC.mkDerivation {
    pname = "cuda-toolkit";
    inherit (nvcc) version;

    sites = map (part: "${part}/${python.sitePackages}") (lib.attrValues parts);
    nvccWrapper = ./toolkit/nvcc.sh;
    toolkitHook = ./toolkit/setup-hook.sh;
    hostCompiler = compiler;
    replacesCompiler = !stdenvFits;
    torchPython = python.interpreter;
    buildCommand = "source ${./toolkit/build.sh}";

    passthru = {
      inherit refusal;
      isWheelmoorWheel = true;
    };
    meta = {
      description = "nvcc, headers and libraries for torch ${torch.version}, from NVIDIA's wheels";
      license = lib.unique (lib.concatMap (part: lib.toList part.meta.license) (lib.attrValues parts));
      mainProgram = "nvcc";
    };
  }
