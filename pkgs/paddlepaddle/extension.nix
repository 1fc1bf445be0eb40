# What else changes in a Python set when our paddlepaddle takes the place of nixpkgs'.
{
  final,
  prev,
  package,
}:
let
  inherit (final) lib;
  builder = import ../builder { inherit (final) pkgs python; };

  cpu = package.override { cudaSupport = false; };
  withWarning = note: lib.extendDerivation (lib.warn "`paddlepaddle` ${note}\n${package.refusal}" true);

  replacing = import ../replacing.nix {
    inherit final prev;
    name = "paddlepaddle";
  };
  # Where Nix would have to compile safetensors, ours brings a build of it without tests.
  isSecondSafetensors =
    other: other.pname or null == "safetensors" && (builder.skipTestsUnlessCached other) ? isUntested;
in
replacing.overrideDependants isSecondSafetensors
// {
  paddlepaddle =
    if !package.lacksTarget or false then
      package
    # nixpkgs' paddlepaddle works on more targets than our pin has. The overlay must not take it away there.
    else if prev ? paddlepaddle && (builtins.tryEval prev.paddlepaddle.drvPath).success then
      withWarning "is nixpkgs' own here, neither repaired nor checked by wheelmoor." {
        inherit (package) override;
      } prev.paddlepaddle
    else if !cpu.lacksTarget or false then
      withWarning "computes on the CPU only here, in spite of `cudaSupport`." { } cpu
    else
      package;

  # withPackages gathers its modules through this function, so two clashes can be settled here: both
  # Paddles at once, and two builds of safetensors. buildEnv would report only some colliding file.
  requiredPythonModules =
    drvs:
    let
      modules = prev.requiredPythonModules (replacing.replaceInList (_: false) drvs);
      variants = builtins.catAttrs "paddleVariant" modules;
      # Paddle's safetensors gives way to the set's own.
      givesWay =
        module: module ? isUntested && lib.any (other: !other ? isUntested && other.name == module.name) modules;
    in
    if builtins.elem "paddlepaddle" variants && builtins.elem "paddlepaddle-gpu" variants then
      throw ''
        paddlepaddle and paddlepaddle-gpu cannot share one environment: both are the `paddle` module.
        Keep paddlepaddle-gpu, which computes on the CPU too. If another package brings in
        paddlepaddle, give it `.override { paddlepaddle = paddlepaddle-gpu; }`.
      ''
    else
      lib.filter (module: !givesWay module) modules;
}
