# buildPinnedEnv: an interpreter with a pin's members. docs/builder.md describes the arguments.
{
  lib,
  pythonPackages,
  explainUnfree,
  localOf,
  makeApp,
  makeCheck,
  makeImage,
  makeShell,
  makeVenv,
  modelWith,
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
  # It stops at the first, as the later ones may not evaluate then.
  firstProblem = lib.foldl' (found: problem: if found != null then found else problem) null;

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
      scope
      src
      ;
  };
  scope = wheelSetOf {
    inherit
      fetchArgs
      libraries
      local
      overrides
      pin
      withCompiler
      ;
    asPackages = false;
  };
  selection = selectFrom pin { inherit extras groups; };

  localMembers = lib.filter (member: member.isLocal) (map (name: scope.graph.${name}) selection.names);
  namesOf = map (member: member.name);
  # Without `src` the project itself is plainly absent, so only other local packages get a warning.
  leftOut = namesOf (lib.filter (member: !member.source.project or false) localMembers);
  names =
    if src != null then
      selection.names
    else
      lib.warnIf (leftOut != [ ]) "buildPinnedEnv has no `src`, so it leaves out ${toString leftOut}." (
        lib.subtractLists (namesOf localMembers) selection.names
      );

  # A package that is built from a folder is the user's own. Its build sees the pin, as its code will.
  withMembers =
    names: package:
    if package ? overridePythonAttrs && !lib.isDerivation package.src or package then
      package.overridePythonAttrs (old: {
        buildInputs = old.buildInputs or [ ] ++ scope.take names;
      })
    else
      package;

  # Those of `names` that require no local member beyond them.
  importable =
    names:
    let
      absent = lib.subtractLists names (namesOf localMembers);
    in
    lib.filter (name: !lib.any (other: lib.elem other scope.graph.${name}.closure) absent) names;

  # The packages that need none of the user's code are imported once, in an environment of their
  # own. An edit of the code or of a requirements file leaves that alone, and the others build on it.
  dependencies = lib.subtractLists (namesOf editable) names;
  dependenciesOnly = verifiedVenv dependencies [ ] { } { isLarger = false; };

  searchPaths = searchPathsOf {
    inherit libraries programs;
    members = map (name: scope.graph.${name}) names;
  };

  own = namesOf (lib.filter (member: member.isBuilt) localMembers);

  # `arguments` are further ones for makeVenv.
  venvWith =
    names: packages: arguments:
    makeVenv (
      arguments
      // {
        inherit names own scope;
        extraPackages = map (withMembers names) (lib.toFunction extraPackages pythonPackages) ++ packages;
        description =
          onDemandFor (map (name: scope.graph.${name}.facts) names)
          // {
            requires = lib.genAttrs selection.names (name: scope.graph.${name}.requires);
            search_paths = searchPaths;
          }
          // arguments.description;
      }
    );

  environmentWith =
    names: packages: models:
    verifiedVenv names packages models {
      isLarger = names != dependencies || packages != [ ] || models != { } || stale.report != null;
    };

  verifiedVenv =
    names: packages: models:
    { isLarger }:
    venvWith names packages {
      steps = [
        "link"
        "verify"
      ];
      description = {
        inherit unchecked;
        models = lib.mapAttrs (modelWith fetchArgs) models;
        named = lib.filter (name: scope.graph.${name}.isAsked) selection.names;
        not_imported = lib.subtractLists (importable names) names ++ lib.optionals isLarger (importable dependencies);
        base = if isLarger then dependenciesOnly else null;
        in_base = lib.optionals isLarger dependencies;
      };
      pinReport = if isLarger then stale.report else null;
    };

  environment = environmentWith names [ ] (lib.filterAttrs (_: model: !model.request.tests-only or false) pin.models);

  # A member's derivation holds only its native requirements. Given to another package, it must
  # bring them all: mkDerivation takes an input's `dev`, and withPackages `requiredPythonModules`.
  withRequirements =
    name:
    let
      inherit (scope.graph.${name}) closure;
      whole = pythonPackages.buildPythonPackage {
        pname = "${name}-with-requirements";
        version = "0";
        pyproject = false;
        dontUnpack = true;
        installPhase = "mkdir $out";
        dependencies = scope.take closure ++ scope.fromOutside closure;
      };
    in
    if scope.wheels.${name} ? pinMember then
      scope.wheels.${name}
      // {
        dev = whole;
        inherit (whole) requiredPythonModules;
      }
    else
      scope.wheels.${name};

  folders = lib.optionals (src != null) (lib.filter local.isFolder localMembers);
  editable = lib.filter (member: member.isEditable) folders;

  # No verdict keeps anyone out of the shell, so its environment imports nothing.
  shell = makeShell {
    inherit
      libraries
      local
      pin
      pins
      scope
      shellPackages
      stale
      ;
    selected = map (name: scope.graph.${name}) names;
    venvWith =
      names: description:
      venvWith names [ ] {
        inherit description;
        steps = [
          "link"
          "list_placed"
        ];
      };
  };

  check = makeCheck {
    inherit
      folders
      local
      pin
      scope
      src
      tests
      ;
    environment = environmentWith names (lib.optional (!lib.elem "pytest" names) pythonPackages.pytest) pin.models;
  };

  ownNames = namesOf (lib.filter (member: local.folderOf member == "." || member.source.project or false) folders);
  app = makeApp {
    inherit command environment;
    wheels = scope.take ownNames;
  };

  image = makeImage {
    inherit app environment;
    name = lib.head (ownNames ++ [ "python" ]);
    usesGpu = lib.any (member: member.facts.usesGpu or false || lib.elem "cuda" member.traits) (
      map (name: scope.graph.${name}) names
    );
  };

  unknownUnchecked = lib.filter (name: !lib.elem name pin.mentions) unchecked;
  uncheckedProblem =
    if !lib.isList unchecked || !lib.all lib.isString unchecked then
      ''`unchecked` must be a list of names, such as [ "pynput" ].''
    else if unknownUnchecked != [ ] then
      "`unchecked` names ${toString unknownUnchecked}, which the pin does not hold. Names are in lower case, with hyphens."
    else
      null;

  unreadable = firstProblem [
    pin.problem
    selection.problem
  ];
  # These keep the shell from being built too. A local package is never unfree.
  unbuildable = firstProblem [
    unreadable
    scope.problem
    uncheckedProblem
    (explainUnfree pin.label (scope.take (lib.subtractLists (namesOf localMembers) names)))
  ];
  refusal = firstProblem [
    unreadable
    unbuildable
    (firstProblem (lib.optionals (src != null) (map local.problemOf localMembers)))
    (firstProblem (lib.optionals (src != null) (map (local.submoduleProblemOf pin) localMembers)))
  ];
  unless = problem: lib.throwIf (problem != null) problem;
  checked = unless refusal;
in
lib.extendDerivation (checked true) (
  lib.mapAttrs (_: checked) {
    inherit app check image;
    inherit (environment) interpreter;
  }
  // {
    inherit refusal;
    inherit (pin) variants;
    shell = unless unbuildable shell;
    wheels = unless unreadable (lib.genAttrs names withRequirements);
  }
) environment
