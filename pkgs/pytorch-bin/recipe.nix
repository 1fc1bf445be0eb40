# pytorch-bin and pytorch-bin-cpu.
variant:
{
  lib,
  pkgs,
  builder,
  numpy,
  setuptools,

  version ? null,
  pins ? null,
  overrides ? _: _: { },
  # Whether torch.compile, cpp_extension and triton fall back on the store's compiler and ninja.
  withCompiler ? true,

  # For packages written against nixpkgs' torch. The wheel is the same whatever they ask for;
  # `cudaSupport = false` only tells them not to compile CUDA code of their own.
  cudaSupport ? null,
  rocmSupport ? false,
  vulkanSupport ? false,

  # for-dependants.nix lists further arguments. If they were named here, callPackage would fill them in.
  ...
}@args:
let
  inherit (variant) attribute;
  dependants = import ./for-dependants.nix { inherit lib pkgs; };
  unknown = lib.subtractLists dependants.arguments (
    lib.attrNames (removeAttrs args (lib.attrNames (lib.functionArgs (import ./recipe.nix variant))))
  );

  problem =
    pin:
    let
      nvidia = lib.filter (lib.hasPrefix "nvidia-") (lib.attrNames pin.packages);
    in
    if unknown != [ ] then
      "${attribute}.override has no option `${lib.head unknown}`. docs/packages.md lists them."
    else if vulkanSupport then
      "Upstream publishes no torch wheel for Vulkan. Use nixpkgs' own torch, without overlays.replace-torch."
    else if pin.problem != null || pin.name == null then
      null
    else if rocmSupport && !lib.hasInfix "+rocm" pin.version then
      ''
        ROCm is asked for (`rocmSupport`), but ${attribute} ${pin.version} is not a ROCm build.
        Pin one from PyTorch's ROCm index (docs/pins.md), or use nixpkgs' own torch.''
    else if variant.cpuOnly or false && (nvidia != [ ] || lib.hasInfix "+cu" pin.version) then
      "These pins are for a CUDA build of torch ${pin.version}. Give them to pytorch-bin, not to ${attribute}."
    else if lib.versionOlder pin.version "2.3" && lib.versionAtLeast numpy.version "2" then
      ''
        torch ${pin.version} cannot exchange arrays with numpy ${numpy.version}.
        Give the Python set numpy 1, or use `${attribute}.override { numpy = …; }`.''
    else
      null;
in
builder.buildRelease
  {
    inherit attribute problem version;
    inherit (variant) defaultVersion directory;
    projects = [ "torch" ];
    provided = { inherit numpy setuptools; };
  }
  (final: {
    inherit overrides pins withCompiler;

    passthru = dependants.attributes {
      inherit args;
      package = final.finalPackage;
      cudaToolkit = import ./cuda-toolkit.nix {
        inherit
          attribute
          builder
          lib
          pkgs
          ;
        torch = final.finalPackage;
      };
      cudaSupport = lib.elem "cuda" final.passthru.traits && cudaSupport != false;
      rocmSupport = lib.hasInfix "+rocm" final.version;
    };
  })
