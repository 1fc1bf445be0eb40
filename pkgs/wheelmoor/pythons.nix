# The Pythons of a nixpkgs that uv may choose from: the default one, and then the newest first.
pkgs:
let
  inherit (pkgs) lib;
  present = name: (builtins.tryEval (pkgs.${name}.version or null != null)).value; # A removed one throws.
  others = map (name: pkgs.${name}) (
    lib.filter present [
      "python314"
      "python313"
      "python312"
      "python311"
    ]
  );
in
[ pkgs.python3 ] ++ lib.filter (python: python.libPrefix != pkgs.python3.libPrefix) others
