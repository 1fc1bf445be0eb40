# buildPinnedEnv: a venv with a pin's packages, and the project's shell, check, app and image.
# docs/builder.md describes the arguments.
{
  lib,
  pythonPackages,
  explainUnfree,
  fetchModel,
  localOf,
  makeApp,
  makeCheck,
  makeImage,
  makeShell,
  makeVenv,
  onDemandFor,
  readPin,
  searchPathsOf,
  selectFrom,
  stalenessOf,
  wheelSetOf,
}:
{
  pins,
  src ? null,
  extras ? null,
  groups ? null,
  variant ? null,
  libraries ? { },
  programs ? [ ],
  overrides ? _: _: { },
  extraPackages ? [ ],
  withCompiler ? true,
  fetchArgs ? { },
  unchecked ? [ ],
  command ? null,
  tests ? { },
  shellPackages ? [ ],
}:
let
  pin = readPin {
    inherit variant;
    file = pins;
    command = "wheelmoor pin -r FILE";
  };
  local = localOf { inherit pins src; };
  stale = stalenessOf {
    inherit
      local
      pin
      pins
      src
      wheelSet
      ;
  };
  wheelSet = wheelSetOf {
    inherit
      fetchArgs
      libraries
      local
      overrides
      pin
      withCompiler
      ;
    propagateAll = false;
  };
  inherit (wheelSet) graph;
  selection = selectFrom pin { inherit extras groups; };

  packagesNamed = map (name: graph.${name});
  namesOf = map (package: package.name);
  isProjectItself = package: package.source.project or false;

  localPackages = lib.filter (package: package.isLocal) (packagesNamed selection.names);
  folderPackages = lib.optionals (src != null) (lib.filter local.isFolder localPackages);

  # The names of the packages in the environment. Without `src`, local packages are left out. A warning lists them,
  # except for the project itself, whose absence is expected.
  names =
    let
      leftOut = namesOf (lib.filter (package: !isProjectItself package) localPackages);
    in
    if src != null then
      selection.names
    else
      lib.warnIf (leftOut != [ ]) "buildPinnedEnv has no `src`, so it leaves out ${toString leftOut}." (
        lib.subtractLists (namesOf localPackages) selection.names
      );

  # A package in `extraPackages` whose `src` is a path, and not a download, is taken to be the user's own code. The
  # pinned packages are added to its build inputs, since it will run with them.
  withPinnedInputs =
    names: drv:
    if drv ? overridePythonAttrs && drv ? src && !lib.isDerivation drv.src then
      drv.overridePythonAttrs (old: {
        buildInputs = old.buildInputs or [ ] ++ wheelSet.derivationsOf names;
      })
    else
      drv;

  searchPaths = searchPathsOf {
    inherit libraries programs;
    packages = packagesNamed names;
  };

  # makeVenv, with what every venv of this project has.
  makeProjectVenv =
    {
      names,
      steps,
      description,
      testPackages ? [ ],
      pinReport ? null,
    }:
    makeVenv {
      inherit
        names
        pinReport
        steps
        wheelSet
        ;
      own = namesOf (lib.filter (package: package.isBuilt) localPackages);
      extraPackages = map (withPinnedInputs names) (lib.toFunction extraPackages pythonPackages) ++ testPackages;
      description =
        onDemandFor (map (package: package.facts) (packagesNamed names))
        // {
          requires = lib.genAttrs selection.names (name: graph.${name}.requires);
          search_paths = searchPaths;
        }
        // description;
    };

  # The packages in `names` that can be imported in a venv that has only `names`. That excludes any package that
  # requires, even indirectly, a local package that the venv lacks.
  importable =
    names:
    let
      absent = lib.subtractLists names (namesOf localPackages);
    in
    lib.filter (name: !lib.any (other: lib.elem other graph.${name}.closure) absent) names;

  # A venv whose build runs the import checks. If `base` is given, it skips those that the base venv has already
  # run.
  makeVerifiedVenv =
    {
      names,
      base ? null,
      models ? { },
      testPackages ? [ ],
      pinReport ? null,
    }:
    let
      namesInBase = lib.optionals (base != null) baseNames;
    in
    makeProjectVenv {
      inherit names pinReport testPackages;
      steps = [
        "link"
        "verify"
      ];
      description = {
        inherit base unchecked;
        models = lib.mapAttrs (fetchModel fetchArgs) models;
        named = lib.filter (name: graph.${name}.isDirect) selection.names;
        not_imported = lib.subtractLists (importable names) names ++ importable namesInBase;
        in_base = namesInBase;
      };
    };

  # The base venv has all but the editable packages. So an edit of the user's code, or of a requirements
  # file, does not import torch and the other dependencies again.
  baseNames = lib.subtractLists (namesOf (lib.filter (package: package.isEditable) folderPackages)) names;
  baseVenv = makeVerifiedVenv { names = baseNames; };

  makeEnvironment =
    {
      models,
      testPackages ? [ ],
    }:
    let
      addsNothing = names == baseNames && testPackages == [ ] && models == { } && stale.report == null;
    in
    makeVerifiedVenv {
      inherit models names testPackages;
      # `addsNothing` reads the pin. It is tested in this attribute, and not around the whole derivation, so that
      # `refusal` can be evaluated even if the pin is unreadable.
      base = if addsNothing then null else baseVenv;
      pinReport = stale.report;
    };

  environment = makeEnvironment {
    models = lib.filterAttrs (_: model: !(model.request.tests-only or false)) pin.models;
  };

  # A wheel's derivation depends only on its providers of libraries, but a user of `wheels.NAME` needs all of its
  # requirements. So they are attached in two places: `dev`, the output that mkDerivation takes from an input, and
  # `requiredPythonModules`, which withPackages reads.
  wheelWithRequirements =
    name:
    let
      inherit (graph.${name}) closure;
      wheel = wheelSet.wheels.${name};
      withRequirements = pythonPackages.buildPythonPackage {
        pname = "${name}-with-requirements";
        version = "0";
        pyproject = false;
        dontUnpack = true;
        installPhase = "mkdir $out";
        dependencies = wheelSet.derivationsOf closure ++ wheelSet.dependenciesFromSet closure;
      };
    in
    if wheel ? isFromPin then
      wheel
      // {
        dev = withRequirements;
        inherit (withRequirements) requiredPythonModules;
      }
    else
      wheel;

  shell = makeShell {
    inherit
      libraries
      local
      pin
      pins
      shellPackages
      stale
      wheelSet
      ;
    selected = packagesNamed names;
    # This venv has no "verify" step, so that a failed import keeps nobody out of the shell.
    makeShellVenv =
      names: description:
      makeProjectVenv {
        inherit description names;
        steps = [
          "link"
          "list_placed"
        ];
      };
  };

  check = makeCheck {
    inherit
      folderPackages
      local
      pin
      src
      tests
      wheelSet
      ;
    environment = makeEnvironment {
      inherit (pin) models;
      testPackages = lib.optional (!lib.elem "pytest" names) pythonPackages.pytest;
    };
  };

  projectNames = namesOf (
    lib.filter (package: local.folderOf package == "." || isProjectItself package) folderPackages
  );
  app = makeApp {
    inherit command environment;
    projectWheels = wheelSet.derivationsOf projectNames;
  };

  image = makeImage {
    inherit app environment;
    name = if projectNames == [ ] then "python" else lib.head projectNames;
    usesGpu = lib.any (package: package.facts.usesGpu or false || lib.elem "cuda" package.traits) (packagesNamed names);
  };

  # The first non-null problem of a list. Later ones are not evaluated, since they may assume that the earlier ones
  # are null.
  firstProblem = lib.foldl' (found: problem: if found != null then found else problem) null;

  unknownUnchecked = lib.filter (name: !lib.elem name pin.allNames) unchecked;
  uncheckedProblem =
    if !lib.isList unchecked || !lib.all lib.isString unchecked then
      ''`unchecked` must be a list of names, such as [ "pynput" ].''
    else if unknownUnchecked != [ ] then
      "`unchecked` names ${toString unknownUnchecked}, which the pin does not hold."
      + " Names are in lower case, with hyphens."
    else
      null;

  # Each of these three problems includes the one before it. `pinProblem` makes `wheels` throw, and
  # `dependencyProblem` makes `shell` throw. `refusal` does so for the environment, `app`, `check`, `image` and
  # `interpreter`.
  pinProblem = firstProblem [
    pin.problem
    selection.problem
  ];
  dependencyProblem = firstProblem [
    pinProblem
    wheelSet.problem
    uncheckedProblem
    (explainUnfree pin.label (wheelSet.derivationsOf (lib.subtractLists (namesOf localPackages) names)))
  ];
  refusal = firstProblem [
    dependencyProblem
    (firstProblem (lib.optionals (src != null) (map local.problemOf localPackages)))
    (firstProblem (lib.optionals (src != null) (map (local.submoduleProblemOf pin) localPackages)))
  ];
  refuseIf = problem: lib.throwIf (problem != null) problem;
in
lib.extendDerivation (refuseIf refusal true) {
  inherit refusal;
  inherit (pin) variants;
  app = refuseIf refusal app;
  check = refuseIf refusal check;
  image = refuseIf refusal image;
  interpreter = refuseIf refusal environment.interpreter;
  shell = refuseIf dependencyProblem shell;
  wheels = refuseIf pinProblem (lib.genAttrs names wheelWithRequirements);
} environment
