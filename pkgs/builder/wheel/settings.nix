# The plan of one wheel of graph.nix, and the attributes that make our hooks carry it out, whichever
# builder they are given to. Nix only selects facts and inputs: python/wheelmoor/builder acts on them.
{
  lib,
  pkgs,
  systemLibraries,
  toolchain,
  wheelHooks,
}:
let
  inherit (pkgs.stdenv.hostPlatform) isLinux;

  # These decide nothing in a build, so changing one rebuilds nothing.
  forNixAlone = [
    "alsoLicenses"
    "buildsRust"
    "changelog"
    "description"
    "gives"
    "homepage"
    "largeLibraries"
    "libraries"
    "librariesOnly"
    "license"
    "mainProgram"
    "newestGcc"
    "otherPackages"
    "package"
    "private"
    "requires"
    "tkinter"
    "toolExtras"
    "usesGpu"
  ];

  planFor =
    route: wheel:
    let
      facts = removeAttrs wheel.facts forNixAlone // {
        scripts = map (script: "${../../facts + "/${script}"}") wheel.facts.scripts;
      };
    in
    {
      inherit facts route;
      inherit (wheel) name version;
      is_own = wheel.isLocal or false && wheel.isBuilt;
      # Only a wheel whose facts mention a tool comes to depend on it.
      tools = lib.filterAttrs (tool: _: lib.hasInfix "@${tool}@" (builtins.toJSON facts)) toolchain;
    };
in
# `route` is one of those in python/wheelmoor/builder/hook.py.
route: wheel:
{
  wheelPlan = builtins.toJSON (planFor route wheel);
  wheelRepairFallbackLibs =
    systemLibraries.named (wheel.facts.libraries ++ wheel.facts.largeLibraries)
    ++ systemLibraries.basic
    ++ lib.optionals (!wheel.facts.headless or false) systemLibraries.usual;
  pythonVerifyStoreOnly = isLinux;

  nativeBuildInputs = wheelHooks;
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

  dontStrip = true; # On macOS too, where nothing is repaired.
  noAuditTmpdir = true; # It reads every file again, and repair has audited them.
  dontUsePythonImportsCheck = true;
}
# So that an override can add to them.
// lib.genAttrs [
  "exclude"
  "pythonImportsCheck"
  "pythonVerifyFlags"
  "pythonVerifyIgnoreDeps"
  "pythonVerifyRelaxDeps"
  "pythonVerifyScripts"
  "pythonVerifySkipExtensions"
  "wheelRepairAllowMissing"
  "wheelRepairDlopen"
] (_: [ ])
