# From a pin file to a package or an environment, for one Python set. It knows no project by name:
# what is known about them is in ../facts.
{
  pythonPackages,
  packageFor, # The set's package for a project, or null.
  factsFor,
  hooks, # The setup hooks that every wheel gets.
  hookPrograms, # The folder of the programs that they run.
  wheelmoor, # The whole one.
  uv,
  toolsFor, # What compiling against a source's build requirements takes, beyond a compiler.
}:
let
  inherit (pythonPackages) lib pkgs python;
  inherit (pythonPackages.stdenv) hostPlatform;

  read =
    args:
    import ./read-pin.nix { inherit lib; } (
      args
      // {
        system = hostPlatform.system + lib.optionalString (hostPlatform.isMusl or false) " with musl";
        python = lib.removePrefix "python" python.libPrefix;
      }
    );

  settings = import ./settings.nix { inherit hooks lib pkgs; };

  finishScript = import ./finish.nix {
    inherit
      lib
      hookPrograms
      pkgs
      python
      ;
  };

  staleness = import ./stale.nix {
    inherit
      lib
      hookPrograms
      pkgs
      python
      ;
  };

  shared = {
    inherit lib pythonPackages;
    merge = import ./merge.nix { inherit lib pythonPackages; };
    explainUnfree = import ./unfree.nix {
      inherit lib;
      inherit (pkgs) config;
    };
    scopeOf = import ./scope.nix {
      inherit
        factsFor
        lib
        packageFor
        pythonPackages
        toolsFor
        ;
      inherit (shared) merge scopeOf;
      originOf = import ./origin.nix { inherit hookPrograms lib pkgs uv; };
      wheelAttrs = import ./wheel.nix { inherit lib settings; };
    };
  };

  releases = import ./release.nix (
    removeAttrs shared [ "merge" ]
    // {
      inherit wheelmoor;
      readPin = import ./choose-pin.nix { inherit lib read; };
    }
  );
in
{
  inherit (releases) buildRelease refuse;
  inherit factsFor settings;
  untested = import ./untested.nix pythonPackages;
  buildPinnedWheel = releases.buildRelease { };
  buildPinnedEnv = lib.makeOverridable (import ./environment.nix (shared // { inherit hookPrograms read uv wheelmoor finishScript staleness; }));

  # A pin's wheels as packages that can each be used alone, by project.
  wheelsOf =
    file:
    (shared.scopeOf {
      pin = read { inherit file; };
      overrides = _: _: { };
      withCompiler = true;
      asPackages = true;
    }).wheels;
}
