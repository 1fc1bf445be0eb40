# The setup hooks. They call wheelmoor by its path, so they add nothing to a build's PYTHONPATH,
# and its interpreter need not be the package's.
{ pkgs }:
let
  inherit (pkgs) lib buildPackages;
  inherit (pkgs.stdenv.hostPlatform) isLinux;

  programsWith = arguments: "${buildPackages.python3.pkgs.callPackage ./program.nix arguments}/bin";
  programs = programsWith { withBuilder = false; };
  builderPrograms = programsWith { withBuilder = true; };

  common = pkgs.writeText "wheelmoor-common.sh" (
    lib.replaceStrings [ "@programs@" ] [ programs ] (builtins.readFile ./common.sh)
  );

  makeHook =
    name: description: substitutions:
    pkgs.makeSetupHook {
      inherit name;
      substitutions = substitutions // {
        common = "${common}";
      };
      passthru.provides.setupHook = true; # nixpkgs' Python sets accept only modules and setup hooks.
      meta = {
        inherit description;
        license = lib.licenses.mit;
      };
    } (./. + "/${name}.sh");

  forPython = python: {
    python = python.interpreter;
    inherit (python) sitePackages;
  };
in
rec {
  inherit builderPrograms programs;
  driverLink = pkgs.addDriverRunpath.driverLink or "/run/opengl-driver";

  wheelRepairHook = makeHook "wheel-repair-hook" "Points prebuilt ELF files at the store" {
    enabled = lib.optionalString isLinux "1";
    patchelf = lib.optionalString isLinux (lib.getExe' buildPackages.patchelf "patchelf");
    # For builds with no compiler, where NIX_BINTOOLS does not name the loader and libc.
    bintools = lib.optionalString isLinux "${pkgs.stdenv.cc.bintools}";
    inherit driverLink;
  };

  wheelInstallHook =
    python:
    makeHook "wheel-install-hook" "Installs a wheel, with edits and patches" (
      forPython python // { inherit builderPrograms; }
    );

  pythonVerifyImportsHook =
    python:
    makeHook "python-verify-imports-hook" "Imports each module alone, from the runtime closure" (
      forPython python
    );

  pythonUnshadowHook =
    python:
    makeHook "python-unshadow-hook" "Moves aside the source that would hide an installed package" (
      forPython python
    );

  # The hooks that every pinned wheel gets. A user may have overridden two of them in the Python set, so
  # `choose` gets the name and our build of each, and returns the one to use.
  forWheels = python: choose: [
    (choose "wheelRepairHook" wheelRepairHook)
    (choose "pythonVerifyImportsHook" (pythonVerifyImportsHook python))
    (wheelInstallHook python)
  ];
}
