# A pin's release as a package: buildPinnedWheel, and what our own packages add to it.
#
# The attributes are made in three layers. The caller's add to the pin's; overridePythonAttrs
# replaces any of those, `pins` and `overrides` included; overrideAttrs changes the derivation.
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
  inherit (names) projectOf;

  options = {
    pins = null;
    overrides = _: _: { };
    withCompiler = true;
    fetchArgs = { };
  };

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

  # The error is raised only when the package is built or used, so an override can still fix it.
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

  build =
    recipe: args: changePython: changeDerivation:
    let
      given = lib.toFunction args (attrs // { finalPackage = self; });
      attrs = changePython (merge ours given);

      pin = choosePin ({ version = given.version or null; } // recipe) attrs.pins;
      scopeFor =
        pin:
        wheelSetOf {
          inherit pin;
          inherit (attrs) fetchArgs overrides withCompiler;
          provided =
            lib.listToAttrs (map (package: lib.nameValuePair (projectOf package) package) given.dependencies or [ ])
            // recipe.provided or { };
          removed = attrs.pythonRemoveDeps or [ ];
          asPackages = true;
        };
      scope = scopeFor pin;
      wheel = scope.graph.${pin.name};
      members = scope.take (lib.attrNames scope.wheels);
      ownPython = "${builtins.placeholder "out"}/libexec/wheelmoor/${pin.name}";

      ours = merge (options // scope.attrsFor "release" wheel) {
        dependencies = scope.take wheel.added;
        wheelMembers = members;
        # See python/wheelmoor/builder/wheel/own_python.py.
        wheelOwnPython = ownPython;
        makeWrapperArgs = [
          "--set-default"
          "NIX_PYTHONEXECUTABLE"
          "${ownPython}/bin/python"
        ];
        passthru = {
          inherit (scope) wheels;
          inherit (wheel) traits;
          tools = builtins.intersectAttrs pin.tools (scopeFor (pin // { wheels = pin.wheels // pin.tools; })).wheels;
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

      package = changeDerivation (pythonPackages.buildPythonPackage (removeAttrs attrs (lib.attrNames options)));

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
          scope.problem;

      # What can be seen only in the finished derivation.
      ignored = lib.filter (key: package.drvAttrs ? ${key}) ([ "wheels" ] ++ lib.attrNames options);
      unfree = explainUnfree (recipe.attribute or pin.name) ([ package ] ++ members);
      lateProblem =
        # It comes first, as comparing the wheels would raise nixpkgs' own refusal.
        if unfree != null then
          unfree
        else if ignored != [ ] || package.wheels != scope.wheels then
          ''
            Setting `${lib.head (ignored ++ [ "wheels" ])}` there would change nothing in ${pin.name}.
            `pins`, `overrides`, `withCompiler` and `fetchArgs` can be given to overridePythonAttrs. To change or swap a wheel:
              overridePythonAttrs { overrides = final: prev: { NAME = …; }; }''
        else
          null;

      result =
        if problem == null then
          lib.extendDerivation (lib.throwIf (lateProblem != null) lateProblem true) {
            refusal = lateProblem;
            # withPackages reads this before it reads the package's own path.
            requiredPythonModules = lib.throwIf (unfree != null) unfree package.requiredPythonModules;
          } package
        else
          refuse {
            pname = if pin.name != null then pin.name else lib.head (recipe.projects or [ "pinned-wheel" ]);
            version = if pin.version != null then pin.version else pin.wanted;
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

  # `recipe` is empty for a user's package. Ours have pin/choose.nix's keys, and may have:
  #   provided   packages to take in place of the set's, by project
  #   problem    given the pin, a further reason to refuse, or null
  buildRelease = recipe: args: build recipe args lib.id lib.id;

  # A pin's wheels as packages that can each be used alone, by project.
  wheelsOf =
    file:
    (wheelSetOf {
      inherit (options) overrides withCompiler;
      pin = readPin { inherit file; };
      asPackages = true;
    }).wheels;
}
