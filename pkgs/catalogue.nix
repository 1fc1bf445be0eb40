# The packages that we ship, by name: each folder here but `builder` that has a default.nix. It may also hold
#   extension.nix  what else it changes in a Python set: { final, prev, package } -> attributes
#   output.nix     how the flake offers it: { python ? ; systems ? ; options ? ; }
let
  entries = builtins.readDir ./.;
  pathOf = name: file: ./. + "/${name}/${file}";
  has = name: file: builtins.pathExists (pathOf name file);
  isPackage = name: name != "builder" && entries.${name} == "directory" && has name "default.nix";

  describe =
    name:
    let
      importOr = file: default: if has name file then import (pathOf name file) else default;
    in
    {
      inherit name;
      value = {
        recipe = import (pathOf name "default.nix");
        extension = importOr "extension.nix" (_: { });
        output = importOr "output.nix" { };
      };
    };
in
builtins.listToAttrs (map describe (builtins.filter isPackage (builtins.attrNames entries)))
