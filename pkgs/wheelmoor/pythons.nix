# The Pythons of a nixpkgs that uv may choose from, the newest first.
pkgs:
let
  isPresent = name: (builtins.tryEval (pkgs.${name}.version or null != null)).value; # A removed one throws.
in
map (name: pkgs.${name}) (
  builtins.filter isPresent [
    "python314"
    "python313"
    "python312"
    "python311"
  ]
)
