# From a pin file to a package or an environment. It knows no project by name: what is known about
# them is in ../facts. Each file's first argument names what it takes from this scope.
{
  pkgs,
  # The rest is for one Python set. The uv2nix overlay gives only `python` and `wheelHooks`.
  pythonPackages ? null,
  python ? pythonPackages.python,
  packageFor ? null, # The set's package for a project, or null.
  wheelHooks ? null, # The setup hooks that every wheel gets.
  wheelmoor ? null, # The command.
  programs ? null, # From ../wheelmoor/programs.nix.
  uv ? null,
  toolsFor ? null, # What compiling against a source's build requirements takes, beyond a compiler.
}:
let
  inherit (pkgs) lib;

  # Unlike nixpkgs' newScope, it fills in no package, and adds no `override` to the results.
  newScope =
    scope: file: args:
    import file (builtins.intersectAttrs (lib.functionArgs (import file)) scope // args);
in
lib.makeScope newScope (
  self:
  lib.mapAttrs (_: file: self.callPackage file { }) {
    graphOf = ./lib/graph.nix;
    isCached = ./lib/is-cached.nix;
    names = ./lib/names.nix;
    untested = ./lib/untested.nix;

    choosePin = ./pin/choose.nix;
    localOf = ./pin/local.nix;
    readPin = ./pin/read.nix;
    selectFrom = ./pin/select.nix;
    stalenessOf = ./pin/stale.nix;

    buildSource = ./wheel/source.nix;
    explainUnfree = ./wheel/unfree.nix;
    inSource = ./wheel/in-source.nix;
    originOf = ./wheel/origin.nix;
    releases = ./wheel/release.nix;
    systemLibraries = ./wheel/system-libraries.nix;
    toolchain = ./wheel/toolchain.nix;
    wheelAttrs = ./wheel/attrs.nix;
    wheelSetOf = ./wheel/set.nix;
    wheelSettings = ./wheel/settings.nix;

    environmentSteps = ./environment/steps.nix;
    makeApp = ./environment/app.nix;
    makeCheck = ./environment/check.nix;
    makeImage = ./environment/image.nix;
    makeProject = ./environment/project.nix;
    makeShell = ./environment/shell.nix;
    makeVenv = ./environment/venv.nix;
    modelWith = ./environment/model.nix;
    onDemandFor = ./environment/on-demand.nix;
    searchPathsOf = ./environment/search-paths.nix;
    shellTools = ./environment/shell-tools.nix;
  }
  // {
    inherit
      lib
      packageFor
      pkgs
      programs
      python
      pythonPackages
      toolsFor
      uv
      wheelHooks
      wheelmoor
      ;
    recogniseLicenses = (self.callPackage ./lib/licenses.nix { }).recognise;
    factsFor = self.callPackage ./lib/facts.nix { } ../facts;
    hookPrograms = (import ../../hooks { inherit pkgs; }).builderPrograms;

    inherit (self.releases) buildRelease refuse wheelsOf;
    buildPinnedWheel = self.buildRelease { };
    buildPinnedEnv = lib.makeOverridable self.makeProject;
  }
)
