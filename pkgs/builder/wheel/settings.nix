# The plan for one package of lib/graph.nix, and the attributes that make our hooks carry it out. They work
# in buildPythonPackage and in uv2nix's builder. Nix only selects facts and inputs, and
# python/wheelmoor/builder acts on them.
{
  lib,
  pkgs,
  systemLibraries,
  toolchain,
  wheelHooks,
}:
let
  inherit (pkgs.stdenv.hostPlatform) isLinux;

  # Only Nix reads these facts. They are left out of the plan, so that changing one does not by itself rebuild the
  # wheel.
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
    "recommends"
    "requires"
    "searchPaths"
    "tkinter"
    "toolExtras"
    "usesGpu"
  ];

  planFor =
    route: package:
    let
      facts = removeAttrs package.facts forNixAlone // {
        scripts = map (script: "${../../facts + "/${script}"}") package.facts.scripts;
      };
    in
    {
      inherit facts route;
      inherit (package) name version;
      is_own = package.isLocal or false && package.isBuilt;
      # A tool becomes an input of the wheel only if its facts have that tool's placeholder, such as @cxx@ in
      # torch's edits.
      tools = lib.filterAttrs (tool: _: lib.hasInfix "@${tool}@" (builtins.toJSON facts)) toolchain;
    };
in
# `route` is "release", "pinned" or "uv2nix". See python/wheelmoor/builder/hook.py.
route: package:
{
  wheelPlan = builtins.toJSON (planFor route package);
  wheelRepairFallbackLibs =
    systemLibraries.named (package.facts.libraries ++ package.facts.largeLibraries)
    ++ systemLibraries.basic
    ++ lib.optionals (!package.facts.headless or false) systemLibraries.usual;
  pythonVerifyStoreOnly = isLinux;

  nativeBuildInputs = wheelHooks;
  # For patchShebangs.
  buildInputs = [ (pkgs.runtimeShellPackage or pkgs.bash) ];

  dontUnpack = true;
  dontPatch = true; # wheelInstallPhase applies the patches, in site-packages.
  dontConfigure = true;
  dontBuild = true;
  installPhase = "wheelInstallPhase";
  patchFlags = [
    "-p1"
    "--no-backup-if-mismatch"
  ];

  dontStrip = true; # On macOS too, where nothing is repaired.
  noAuditTmpdir = true; # That audit would read every file again, after repair has audited them.
  dontUsePythonImportsCheck = true;

  # A wheel's data files stay as pip installs them. stdenv would move some, and compress or edit others.
  dontGzipMan = true;
  dontMoveSbin = true;
  dontMoveSystemdUserUnits = true;
  dontPruneLibtoolFiles = true;
  forceShare = [ "no-such-folder" ]; # An empty list would mean doc, info and man.
}
# These are empty lists, so that an override can write `old.exclude ++ [ … ]`.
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
