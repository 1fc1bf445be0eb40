# The store paths that `pack` takes. They are all for one Python, since two would not fit.
{ version }:
let
  pkgs = import ../nix/nixpkgs.nix <nixpkgs>;
  inherit (pkgs) lib;
  python = pkgs."python${lib.replaceStrings [ "." ] [ "" ] version}";
  inherit (python.pkgs) makePythonPath wheelmoor;
  toolchain = import ../../pkgs/builder/wheel/toolchain.nix { inherit lib pkgs; };
in
{
  # This is packed without its closure, which has uv, another Python and a desktop's libraries.
  wheelmoor = wheelmoor.out;

  # These are packed with their closures.
  others = pkgs.writeText "others" (
    toString (
      lib.attrValues toolchain
      ++ [
        (makePythonPath wheelmoor.dependencies)
        pkgs.patchelf
        pkgs.zlib
      ]
    )
  );

  description = pkgs.writeText "parts.json" (
    builtins.toJSON {
      inherit version;
      python = python.interpreter;
      wheelmoor = lib.getExe wheelmoor;
      modules = makePythonPath [ wheelmoor ];
    }
  );
}
