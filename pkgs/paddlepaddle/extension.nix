{
  lib,
  prev,
  package,
}:
{
  # The overlay must not take away a package that worked, as nixpkgs' does on more targets.
  paddlepaddle =
    if package.lacksTarget or false && prev ? paddlepaddle then
      lib.extendDerivation (lib.warn ''
        `paddlepaddle` is nixpkgs' own here, neither repaired nor checked by wheelmoor.
        ${package.refusal}'' true) { inherit (package) override; } prev.paddlepaddle
    else
      package;

  # withPackages gathers its modules through this. The result stays as it is, but the one clash is
  # explained. No file in the packages can do that: buildEnv reports whichever it happens on first.
  requiredPythonModules =
    drvs:
    let
      modules = prev.requiredPythonModules drvs;
      variants = builtins.catAttrs "paddleVariant" modules;
    in
    if builtins.elem "paddlepaddle" variants && builtins.elem "paddlepaddle-gpu" variants then
      throw ''
        paddlepaddle and paddlepaddle-gpu cannot share one environment: both are the `paddle` module.
        Keep paddlepaddle-gpu, which computes on the CPU too. If another package brings in
        paddlepaddle, give it `.override { paddlepaddle = paddlepaddle-gpu; }`.
      ''
    else
      modules;
}
