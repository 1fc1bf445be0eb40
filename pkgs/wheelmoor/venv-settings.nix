# What `wheelmoor venv` knows of the store: see python/wheelmoor/tools/venv/settings.py.
{ builder, driverLink }:
let
  inherit (builder) factsFor pkgs systemLibraries;
in
{
  inherit (pkgs.stdenv.hostPlatform) system;
  inherit (builder) toolchain;
  store = builtins.storeDir;
  libraries = systemLibraries.basic;
  usual = systemLibraries.usual ++ systemLibraries.named (factsFor.allValuesOf "libraries");
  edited = factsFor.editedInVenvs;
  driver = "${driverLink}/lib";
  shell = pkgs.runtimeShell;
}
