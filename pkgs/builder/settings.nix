# The attributes that make our hooks install, repair and verify one wheel of graph.nix, whichever
# builder they are given to.
{
  lib,
  pkgs,
  hooks, # The three that every wheel gets.
}:
let
  inherit (pkgs.stdenv.hostPlatform) isLinux;
  toolchain = import ./toolchain.nix { inherit lib pkgs; };

  libraryDirectories = map (package: "${lib.getLib package}/lib");
  manylinux = [
    pkgs.stdenv.cc.cc
    pkgs.zlib
  ]
  ++ pkgs.pythonManylinuxPackages.manylinux2014 or [ ];

  # Only a text that mentions a tool comes to depend on it.
  withTools = lib.replaceStrings (map (tool: "@${tool}@") (lib.attrNames toolchain)) (
    lib.attrValues toolchain
  );

  noteFor =
    wheel:
    let
      inherit (wheel.facts) checked;
      isNewer = lib.versionOlder "${lib.last checked}.999" wheel.version;
      isOutside = isNewer || lib.versionOlder wheel.version (lib.head checked);
    in
    lib.optionalString (wheel.facts ? checked && isOutside) (
      "${wheel.name} ${wheel.version} is ${if isNewer then "newer" else "older"} than the releases that "
      + "wheelmoor's edits were checked against, ${lib.concatStringsSep " to " checked}."
    );

  # What a wheel may take from the system. Repair refers only to those that it uses.
  systemLibraries =
    names:
    lib.optionals isLinux (
      libraryDirectories (lib.concatMap (name: lib.optional (pkgs ? ${name}) pkgs.${name}) names ++ manylinux)
    );
in
{
  inherit systemLibraries toolchain;

  forWheel =
    wheel:
    let
      inherit (wheel) facts;
    in
    {
      nativeBuildInputs = hooks;
      # For patchShebangs.
      buildInputs = [ (pkgs.runtimeShellPackage or pkgs.bash) ];

      dontUnpack = true;
      dontPatch = true; # wheelInstallPhase does it, in site-packages.
      dontConfigure = true;
      dontBuild = true;
      installPhase = "wheelInstallPhase";
      patchFlags = [
        "-p1"
        "--no-backup-if-mismatch"
      ];

      exclude = [ ];
      wheelKnownExclusions = facts.exclude;
      wheelKnownChanges = withTools (
        builtins.toJSON {
          edits = map (edit: edit // { note = noteFor wheel; }) facts.edits;
          addFiles =
            lib.mapAttrs (_: text: { inherit text; }) facts.files
            // lib.optionalAttrs (facts ? driver) { ${facts.driver} = ../../python/wheelmoor/driver.py; };
        }
      );

      noAuditTmpdir = true; # It reads every file again, and repair has audited them.
      wheelRepairFallbackLibs = systemLibraries (facts.libraries ++ facts.largeLibraries);
      wheelKnownOptional = facts.optional;
      wheelRepairAllowMissing = [ ];
      wheelRepairDlopen = lib.optionals isLinux (
        lib.concatMap (edge: map (name: "${facts.opener}=${name}") edge.names) facts.opens
      );

      dontUsePythonImportsCheck = true;
      pythonImportsCheck = facts.imports;
      pythonVerifyScripts = map (script: "${../facts + "/${script}"}") facts.scripts;
      pythonVerifySkipExtensions = facts.unchecked;
      pythonVerifyRelaxDeps = facts.relax;
      pythonVerifyIgnoreDeps = [ ];
      pythonVerifyStoreOnly = isLinux;
      pythonVerifyFlags = [
        "--excuse-optional"
        # Without a sandbox the build would see the builder's driver, which lies outside the store.
        "--env=WHEELMOOR_DRIVER=off"
      ];
    };
}
