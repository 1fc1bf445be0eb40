{ final, prev, ... }:
let
  builder = import ../builder { inherit (final) pkgs python; };
  replacing = import ../replacing.nix {
    inherit final prev;
    name = "tensordict";
  };
  # Ours brings pytorch-bin. Under replace-torch, that is the set's torch too.
  isNixpkgsTorch = package: package.pname or null == "torch" && !package ? refusal;
in
replacing.dependants isNixpkgsTorch
// {
  requiredPythonModules = drvs: prev.requiredPythonModules (replacing.exchange isNixpkgsTorch drvs);

  # It tests with jax. Only tensordict and its dependants use it, and they must share one.
  ${if prev ? pyvers then "pyvers" else null} = builder.untested prev.pyvers;
}
