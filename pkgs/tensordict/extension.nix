# What else changes in a Python set when our tensordict takes the place of nixpkgs'.
{ final, prev, ... }:
let
  builder = import ../builder { inherit (final) pkgs python; };
  replacing = import ../replacing.nix {
    inherit final prev;
    name = "tensordict";
  };
  # Our tensordict brings pytorch-bin, so it clashes with nixpkgs' torch. Only ours has a `refusal`.
  isNixpkgsTorch = package: package.pname or null == "torch" && !package ? refusal;
in
replacing.overrideDependants isNixpkgsTorch
// {
  requiredPythonModules = drvs: prev.requiredPythonModules (replacing.replaceInList isNixpkgsTorch drvs);
}
# pyvers tests with jax. It is changed for the whole set, since tensordict and its dependants must share one build.
// (if prev ? pyvers then { pyvers = builder.skipTestsUnlessCached prev.pyvers; } else { })
