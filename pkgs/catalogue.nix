# Our packages, by name: each folder here but `builder` that has a default.nix. It may also hold
#   extension.nix  what else it changes in a Python set: { final, prev, package } -> attributes
#   output.nix     how the flake offers it: { python ? ; systems ? ; options ? ; }
let
  entries = builtins.readDir ./.;
  isPackage =
    name: name != "builder" && entries.${name} == "directory" && builtins.pathExists (./. + "/${name}/default.nix");

  describe =
    name:
    let
      optional =
        file: default: if builtins.pathExists (./. + "/${name}/${file}") then import (./. + "/${name}/${file}") else default;
    in
    {
      inherit name;
      value = {
        recipe = import (./. + "/${name}");
        extension = optional "extension.nix" (_: { });
        output = optional "output.nix" { };
      };
    };
in
builtins.listToAttrs (map describe (builtins.filter isPackage (builtins.attrNames entries)))
