# Builds a release, which is the pin of a single package. It serves buildPinnedWheel and the packages we ship.
#
# The attributes are made in three layers. First, the caller's attributes are merged into those derived from the
# pin. Then overridePythonAttrs may replace any of them, including `pins` and `overrides`. Last, overrideAttrs
# changes the resulting derivation.
{
  lib,
  pythonPackages,
  choosePin,
  names,
  readPin,
  wheelSetOf,
  explainUnfree,
  wheelmoor,
}:
let
  inherit (names) nameOf;

  # Attributes that this file reads, and does not pass on to buildPythonPackage.
  defaultOptions = {
    pins = null;
    overrides = _: _: { };
    withCompiler = true;
    fetchArgs = { };
  };

  # The caller's lists are appended to ours, except for `patchFlags` and `pythonImportsCheck`. Their `meta` and
  # `passthru` are merged with ours. Everything else replaces our value.
  merge =
    ours: theirs:
    ours
    // lib.mapAttrs (
      key: value:
      if !ours ? ${key} || lib.elem key [ "patchFlags" "pythonImportsCheck" ] then
        value
      else if key == "meta" || key == "passthru" then
        ours.${key} // value
      else if lib.isList value then
        ours.${key} ++ value
      else
        value
    ) theirs;

  # A package that throws `message`, but only when it is built or used, so that an override can still fix it.
  refuse =
    { pname, version }:
    message:
    pythonPackages.buildPythonPackage {
      inherit pname version;
      pyproject = false;
      src = throw message;
      passthru.refusal = message;
      meta.description = "${pname}, which cannot be built in this configuration";
    };

  # `changePython` is the composition of all overridePythonAttrs calls so far, and `changeDerivation` is the
  # composition of all overrideAttrs calls.
  build =
    recipe: args: changePython: changeDerivation:
    let
      given = lib.toFunction args (attrs // { finalPackage = self; });
      attrs = changePython (merge ours given);

      pin = choosePin ({ version = given.version or null; } // recipe) attrs.pins;
      wheelSetFor =
        pin:
        wheelSetOf {
          inherit pin;
          inherit (attrs) fetchArgs overrides withCompiler;
          provided =
            lib.listToAttrs (map (drv: lib.nameValuePair (nameOf drv) drv) given.dependencies or [ ])
            // recipe.provided or { };
          removed = attrs.pythonRemoveDeps or [ ];
          propagateAll = true;
        };
      wheelSet = wheelSetFor pin;
      wheelSetWithTools = wheelSetFor (pin // { packages = pin.packages // pin.tools; });
      root = wheelSet.graph.${pin.name};
      otherWheels = wheelSet.derivationsOf (lib.attrNames wheelSet.wheels);
      ownPython = "${builtins.placeholder "out"}/libexec/wheelmoor/${pin.name}";

      ours = merge (defaultOptions // wheelSet.attrsFor "release" root) {
        dependencies = wheelSet.derivationsOf root.notRequired;
        wheelOthers = otherWheels;
        # See python/wheelmoor/builder/wheel/own_python.py.
        wheelOwnPython = ownPython;
        makeWrapperArgs = [
          "--set-default"
          "NIX_PYTHONEXECUTABLE"
          "${ownPython}/bin/python"
        ];
        passthru = {
          inherit (wheelSet) wheels;
          inherit (root) traits;
          tools = builtins.intersectAttrs pin.tools wheelSetWithTools.wheels;
          updateScript = [
            (lib.getExe wheelmoor)
            "pin"
            pin.name
          ]
          ++ lib.optionals (pin.index != null) [
            "--index"
            pin.index
          ];
        };
      };

      drv = changeDerivation (pythonPackages.buildPythonPackage (removeAttrs attrs (lib.attrNames defaultOptions)));

      problems = lib.remove null [
        pin.problem
        (recipe.problem or (_: null) pin)
      ];
      problem =
        if problems != [ ] then
          lib.concatStringsSep "\n" problems
        else if pin.name == null then
          "${pin.label} pins a whole project, not a single package. Give it to buildPinnedEnv."
        else
          wheelSet.problem;

      # These problems show only in the finished derivation, after overrideAttrs.
      ignored = lib.filter (key: drv.drvAttrs ? ${key}) ([ "wheels" ] ++ lib.attrNames defaultOptions);
      unfree = explainUnfree (recipe.attribute or pin.name) ([ drv ] ++ otherWheels);
      lateProblem =
        # This comes first, since comparing unfree wheels would raise nixpkgs' own, less helpful error.
        if unfree != null then
          unfree
        else if ignored != [ ] || drv.wheels != wheelSet.wheels then
          "Setting `${lib.head (ignored ++ [ "wheels" ])}` there would change nothing in ${pin.name}.\n"
          + "`pins`, `overrides`, `withCompiler` and `fetchArgs` can be given to overridePythonAttrs."
          + " To change or swap a wheel:\n"
          + "  overridePythonAttrs { overrides = final: prev: { NAME = …; }; }"
        else
          null;

      result =
        if problem == null then
          lib.extendDerivation (lib.throwIf (lateProblem != null) lateProblem true) {
            refusal = lateProblem;
            # withPackages reads this before the package's own path, so it must give our message too.
            requiredPythonModules = lib.throwIf (unfree != null) unfree drv.requiredPythonModules;
          } drv
        else
          refuse {
            pname = if pin.name != null then pin.name else lib.head (recipe.projects or [ "pinned-wheel" ]);
            version = if pin.version != null then pin.version else pin.wantedVersion;
          } problem
          // {
            inherit (pin) lacksTarget;
          };

      self = result // {
        overridePythonAttrs =
          change:
          build recipe args (old: changePython old // lib.toFunction change (changePython old)) changeDerivation;
        overrideAttrs = change: build recipe args changePython (old: (changeDerivation old).overrideAttrs change);
      };
    in
    self;
in
{
  inherit refuse;

  # `recipe` is empty for a user's package. For one that we ship it has pin/choose.nix's keys, and may have:
  #   provided   derivations to take in place of the Python set's, by name
  #   problem    given the pin, a further reason to refuse, or null
  buildRelease = recipe: args: build recipe args lib.id lib.id;

  # A pin's wheels as packages that can each be used alone, by name.
  wheelsOf =
    file:
    (wheelSetOf {
      inherit (defaultOptions) overrides withCompiler;
      pin = readPin { inherit file; };
      propagateAll = true;
    }).wheels;
}
