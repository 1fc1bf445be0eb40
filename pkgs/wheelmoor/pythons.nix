# The Pythons of a nixpkgs that uv may choose from, the newest first.
pkgs:
let
  # A Python that nixpkgs has removed is still an attribute, which throws.
  isPresent = name: (builtins.tryEval (pkgs.${name}.version or null != null)).value;
in
map (name: pkgs.${name}) (
  builtins.filter isPresent [
    "python314"
    "python313"
    "python312"
    "python311"
  ]
)
