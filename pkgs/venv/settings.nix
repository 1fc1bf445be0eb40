# What `wheelmoor venv` knows of the store: see python/wheelmoor/tools/venv/settings.py.
{
  driverLink,
  factsFor,
  pkgs,
}:
let
  inherit (pkgs) lib;
  libraries = import ../builder/system-libraries.nix { inherit lib pkgs; };
in
{
  inherit (pkgs.stdenv.hostPlatform) system;
  toolchain = import ../builder/toolchain.nix { inherit lib pkgs; };
  store = builtins.storeDir;
  libraries = libraries.basic;
  usual = libraries.usual ++ libraries.named (factsFor.every "libraries");
  driver = "${driverLink}/lib";
  shell = pkgs.runtimeShell;
}
