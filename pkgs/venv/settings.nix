# What `wheelmoor venv` knows of the store: see python/wheelmoor/venv/settings.py.
{
  driverLink,
  factsFor,
  pkgs,
}:
let
  inherit (pkgs) lib;
  settings = import ../builder/settings.nix {
    inherit lib pkgs;
    hooks = [ ];
  };
in
{
  inherit (pkgs.stdenv.hostPlatform) system;
  inherit (settings) toolchain;
  store = builtins.storeDir;
  libraries = settings.systemLibraries (factsFor.every "libraries");
  driver = "${driverLink}/lib";
  shell = pkgs.runtimeShell;
}
