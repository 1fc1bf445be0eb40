# All that wheelmoor can add to the Python set `final`.
final:
let
  inherit (final) lib callPackage python;
  hooks = import ../hooks { inherit (final) pkgs; };
  inherit (builder) factsFor;

  # A package of ours, with the user's overrides. If no overlay has added it to the set, a private copy.
  ourPackage = name: if (final.wheelmoorNames or { }) ? ${name} then final.${name} else ours.${name};

  # The package for a name on PyPI, or null. "torch" means our pytorch-bin. But under replace-torch the
  # set's own `torch` is ours, and is taken instead, since that is the one that users override.
  packageFor =
    name:
    let
      facts = factsFor { inherit name; };
      isOurs = builtins.tryEval (final.${name}.isWheelmoorWheel or false || final.${name}.refusal or null != null);
    in
    if facts ? package && !isOurs.value then ourPackage facts.package else final.${name} or null;

  # One build of a program serves every Python set.
  ofDefaultSet = import ./python-packages.nix final.pkgs.python3.pkgs;
  uv = import ./uv/package.nix {
    inherit (final) pkgs;
    inherit (ofDefaultSet) buildPinnedWheel;
  };

  builder = import ./builder {
    inherit packageFor uv;
    inherit (final) pkgs;
    inherit (ofDefaultSet) programs;
    pythonPackages = final;
    wheelmoor = ourPackage "wheelmoor";
    toolsFor = import ./pytorch-bin/for-builds.nix {
      inherit builder lib;
      inherit (final) pkgs;
    };
    wheelHooks = hooks.forWheels python (name: _: ourPackage name);
  };

  # callPackage fills in any argument that is named like a package of nixpkgs, even one with a default.
  # So these are given explicitly: our own packages, and options such as `src` whose names nixpkgs has.
  argumentsFor =
    recipe:
    let
      wanted = lib.functionArgs recipe;
    in
    lib.genAttrs (lib.filter (name: factsFor { inherit name; } ? package) (lib.attrNames wanted)) packageFor
    // builtins.intersectAttrs wanted (
      lib.mapAttrs (name: _: ourPackage name) ours
      // {
        inherit builder;
        overrides = _: _: { };
        pins = null;
        src = null;
      }
    );

  # Lets `override`, `overrideAttrs` and `overridePythonAttrs` be chained in any order. In nixpkgs, the
  # result of overridePythonAttrs has no `override`. `change` applies all overrides of attributes so far.
  overridable =
    called: change:
    let
      after = method: new: overridable called (package: (change package).${method} new);
    in
    change called
    // {
      override = lib.mirrorFunctionArgs called.override (new: overridable (called.override new) change);
      overrideAttrs = after "overrideAttrs";
      overridePythonAttrs = after "overridePythonAttrs";
    };

  ours =
    lib.mapAttrs (_: { recipe, ... }: overridable (callPackage recipe (argumentsFor recipe)) lib.id) (
      import ./catalogue.nix
    )
    // {
      inherit (builder) buildPinnedEnv buildPinnedWheel;
      inherit (hooks) wheelRepairHook;
      pythonVerifyImportsHook = hooks.pythonVerifyImportsHook python;
      pythonUnshadowHook = hooks.pythonUnshadowHook python;
      wheelmoor = programs.command;
    };

  programs = import ./wheelmoor/programs.nix {
    inherit builder uv;
    inherit (hooks) driverLink;
    pythonPackages = final;
  };
in
ours // { inherit programs; }
