# paddlepaddle and paddlepaddle-gpu.
{ alwaysGpu }:
{
  lib,
  pkgs,
  stdenv,
  builder,
  setuptools,
  safetensors ? null,

  cudaSupport ? alwaysGpu || pkgs.config.cudaSupport or false,
  version ? null,
  pins ? null,
  overrides ? _: _: { },
  # Whether custom operators are compiled with the store's compiler, unless CC and CXX name another.
  withCompiler ? true,
  # A project's pin, whose wheels take the place of the Python set's packages.
  requirementPins ? null,
  # For releases before 2.6. Current nixpkgs does not have it.
  openssl_1_1 ? null,
}:
let
  attribute = if cudaSupport then "paddlepaddle-gpu" else "paddlepaddle";
  requirements = lib.optionalAttrs (requirementPins != null) (builder.wheelsOf requirementPins);

  needsOpenssl = version: lib.versionOlder version "2.6" && stdenv.hostPlatform.isLinux;
  # A package that nixpkgs has removed may still be there as a name that throws.
  hasOpenssl = (builtins.tryEval openssl_1_1).success && openssl_1_1 != null;

  unsupported =
    "PaddlePaddle 3 for GPUs is unsupported: it is only on Paddle's own index, and needs the driver to import.";

  # Releases for which "pin it yourself" would be bad advice.
  unavailable =
    if pins != null || !lib.isString version then
      null
    else if !cudaSupport && version == "2.5.0" then
      "Upstream has deleted paddlepaddle 2.5.0 from PyPI."
      + " Use 2.6.2, or paddlepaddle-gpu 2.5.0, which computes on the CPU too."
    else if cudaSupport && lib.versionAtLeast version "3" then
      "${unsupported} Use nixpkgs' own paddlepaddle, without wheelmoor's overlay for it."
    else
      null;

  problem =
    pin:
    if pin.version != null && needsOpenssl pin.version && (!hasOpenssl || pin.problem != null) then
      ''
        ${attribute} ${pin.version} needs OpenSSL 1.1, which current nixpkgs does not have.
        Supply it with `${attribute}.override { openssl_1_1 = …; }`: see docs/packages.md.''
    else
      null;
in
if unavailable != null then
  builder.refuse {
    inherit version;
    pname = attribute;
  } unavailable
else
  builder.buildRelease
    {
      inherit attribute problem version;
      projects = [ attribute ];
      directory = if cudaSupport then ../paddlepaddle-gpu/pins else ./pins;
      defaultVersion = if cudaSupport then "2.6.2" else "3.3.1";
      provided = {
        inherit setuptools;
      }
      # safetensors tests with torch.
      // lib.optionalAttrs (safetensors != null) { safetensors = builder.skipTestsUnlessCached safetensors; }
      // requirements;
    }
    (final: {
      inherit overrides pins withCompiler;
      buildInputs = lib.warnIf (cudaSupport && lib.versionAtLeast final.version "3") unsupported (
        lib.optional (needsOpenssl final.version) openssl_1_1
      );
      wheelOthers = lib.attrValues requirements;
      passthru.paddleVariant = attribute;
    })
