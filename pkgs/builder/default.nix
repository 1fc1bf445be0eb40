# The builder turns a pin file into a package or an environment. Facts about individual packages are in ../facts.
# This file joins the builder's files in one scope, which supplies each file's first argument set.
#
# A `package` here is one entry of a pin, whether a wheel or a source, and a `wheel` is its derivation.
# A `release` is a pin of a single package, which is that pin's `root`.
{
  pkgs,
  # The other arguments are for one Python set. The uv2nix overlay gives only `python` and `wheelHooks`.
  pythonPackages ? null,
  python ? pythonPackages.python,
  packageFor ? null, # Given a name on PyPI, the Python set's package for it, or null.
  wheelHooks ? null, # The setup hooks that every wheel gets.
  wheelmoor ? null, # The command.
  programs ? null, # From ../wheelmoor/programs.nix.
  uv ? null,
  toolsFor ? null, # Given a source's build requirements, further tools for its build, such as nvcc.
}:
let
  inherit (pkgs) lib;

  # Unlike nixpkgs' newScope, this one fills no argument from `pkgs`, and adds no `override` to a result.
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
    recogniseLicenses = ./lib/licenses.nix;
    skipTestsUnlessCached = ./lib/skip-tests.nix;

    choosePin = ./pin/choose.nix;
    localOf = ./pin/local.nix;
    readPin = ./pin/read.nix;
    selectFrom = ./pin/select.nix;
    stalenessOf = ./pin/stale.nix;

    buildSource = ./wheel/source.nix;
    explainUnfree = ./wheel/unfree.nix;
    releases = ./wheel/release.nix;
    runInSource = ./wheel/in-source.nix;
    systemLibraries = ./wheel/system-libraries.nix;
    toolchain = ./wheel/toolchain.nix;
    wheelAttrs = ./wheel/attrs.nix;
    wheelFileOf = ./wheel/file.nix;
    wheelSetOf = ./wheel/set.nix;
    wheelSettings = ./wheel/settings.nix;

    environmentSteps = ./environment/steps.nix;
    fetchModel = ./environment/model.nix;
    makeApp = ./environment/app.nix;
    makeCheck = ./environment/check.nix;
    makeImage = ./environment/image.nix;
    makeProject = ./environment/project.nix;
    makeShell = ./environment/shell.nix;
    makeVenv = ./environment/venv.nix;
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
    factsFor = self.callPackage ./lib/facts.nix { } ../facts;
    hookPrograms = (import ../../hooks { inherit pkgs; }).builderPrograms;

    inherit (self.releases) buildRelease refuse wheelsOf;
    buildPinnedWheel = self.buildRelease { };
    buildPinnedEnv = lib.makeOverridable self.makeProject;
  }
)
