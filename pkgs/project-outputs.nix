# lib.projectOutputs: all outputs of a project's flake. docs/flake.md describes the arguments.
wheelmoor: # From default.nix.
{
  nixpkgs,
  pins,
  src ? null,
  settings ? _: { },
  production ? _: { },
  python ? null,
  config ? { },
  overlays ? [ ],
  perSystem ? _: { },
}:
let
  inherit (nixpkgs) lib;
  pythonsBySystem = (import ./builder/pin/systems.nix).pinnedPythons pins;

  pythonFor =
    pkgs: pinned:
    let
      version = if python != null then python else lib.head pinned;
      attribute = "python" + lib.replaceStrings [ "." "t" ] [ "" "FreeThreading" ] version;
    in
    if python != null && !lib.isString python then
      throw ''projectOutputs: `python` must be a version in quotes, such as "3.13".''
    else if pinned == [ ] then
      pkgs.python3 # The pin can't be read, and buildPinnedEnv says why.
    else if python == null && lib.length pinned > 1 then
      throw (
        "The pin is for Python ${lib.concatStringsSep " and " pinned}."
        + " Choose one: give projectOutputs `python = \"${lib.last pinned}\";`."
      )
    else
      pkgs.${attribute}
        or (throw "This nixpkgs has no Python ${version}. Pin for another with `nix run .#pin -- --python VERSION`.");

  # `settings` and `production` are sets, or functions from pkgs to one.
  argumentsOf =
    name: given: pkgs:
    let
      arguments = lib.toFunction given pkgs;
    in
    lib.throwIf (!lib.isAttrs arguments) "projectOutputs: `${name}` must be of the form `pkgs: { … }`." arguments;

  outputsFor =
    system: pinnedPythons:
    let
      pkgs = import nixpkgs {
        inherit system;
        overlays = [ wheelmoor.overlays.default ] ++ overlays;
        config = { allowUnfreePredicate = wheelmoor.lib.allowPinnedPredicate; } // config;
      };
      arguments = argumentsOf "settings" settings pkgs;
      project = (pythonFor pkgs pinnedPythons).pkgs.buildPinnedEnv ({ inherit pins src; } // arguments);

      forProduction =
        project:
        project.override (
          {
            groups = [ ];
            extras = arguments.extras or [ ];
          }
          // argumentsOf "production" production pkgs
        );

      # One output for each conflicting extra, besides the default one.
      variants =
        output:
        lib.genAttrs project.variants (variant: output (project.override { inherit variant; }))
        // {
          default = output project;
        };
      images = lib.mapAttrs' (name: lib.nameValuePair (if name == "default" then "image" else "image-${name}")) (
        variants (project: (forProduction project).image)
      );

      ours = {
        packages = variants forProduction // lib.optionalAttrs (lib.hasSuffix "-linux" system) images;
        devShells = variants (project: project.shell);
        checks.default = project.check;
        apps = variants (project: (forProduction project).app) // {
          inherit ((import ./outputs.nix pkgs).apps) pin;
        };
      };
      theirs = perSystem {
        inherit pkgs project;
        production = forProduction project;
      };
    in
    ours // lib.mapAttrs (name: output: if ours ? ${name} then ours.${name} // output else output) theirs;

  bySystem = lib.mapAttrs outputsFor pythonsBySystem;
  outputNames = lib.unique (lib.concatMap lib.attrNames (lib.attrValues bySystem));
in
# A flake has packages.SYSTEM, where `bySystem` has SYSTEM.packages.
lib.genAttrs outputNames (
  name: lib.mapAttrs (_: outputs: outputs.${name}) (lib.filterAttrs (_: outputs: outputs ? ${name}) bySystem)
)
