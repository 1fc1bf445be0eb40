# buildPinnedEnv: an interpreter with a pin's members. docs/builder.md describes the arguments.
{
  lib,
  pythonPackages,
  hookPrograms,
  read,
  scopeOf,
  merge,
  explainUnfree,
  uv,
  verifyMerged,
}:
{
  pins,
  src ? null,
  extras ? null,
  groups ? null,
  libraries ? { },
  programs ? [ ],
  overrides ? _: _: { },
  extraPackages ? [ ],
  withCompiler ? true,
  fetchArgs ? { },
}:
let
  # It stops at the first, as the later ones may not evaluate then.
  firstProblem = lib.foldl' (found: problem: if found != null then found else problem) null;

  pin = read {
    file = pins;
    command = "wheelmoor pin -r FILE";
  };
  local = import ./local.nix { inherit lib; } { inherit pins src; };
  scope = scopeOf {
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
  selection = import ./select.nix { inherit lib; } pin { inherit extras groups; };

  localMembers = lib.filter (member: member.isLocal) (map (name: scope.graph.${name}) selection.names);
  namesOf = map (member: member.name);
  # Nobody is surprised that the project itself takes a `src`.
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
    package:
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

  # The members that need none of the user's code are imported once, in an environment of their
  # own. An edit leaves that alone, and the shell and the tests share it.
  foreign = lib.subtractLists (namesOf editable) names;
  foreignOnly = environmentWith foreign [ ];

  # What the user's own code requires counts as asked for.
  asked = lib.filter (name: scope.graph.${name}.isAsked) selection.names ++ lib.concatMap (member: member.requires) localMembers;
  helpers = lib.unique (lib.concatMap (name: scope.graph.${name}.helpers) (lib.subtractLists (namesOf localMembers) selection.names));

  environmentWith =
    names: packages:
    let
      isLarger = names != foreign || packages != [ ];
    in
    merge {
      inherit names scope;
      extraPackages = map withMembers (lib.toFunction extraPackages pythonPackages) ++ packages;
      finish = unsettled: {
        makeWrapperArgs = lib.optionals (programs != [ ]) [ "--prefix" "PATH" ":" (lib.makeBinPath programs) ];
        postBuild = verifyMerged {
          inherit asked helpers unsettled;
          members = scope.take names;
          facts = map (name: scope.graph.${name}.facts) names;
          deferred = lib.subtractLists (importable names) names ++ lib.optionals isLarger (importable foreign);
          base = if isLarger then foreignOnly else null;
        };
      };
    };
  environment = environmentWith names [ ];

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
  editable = lib.filter (member: member.source.editable or false || member.source.project or false) folders;
  working = import ./working.nix {
    inherit
      editable
      environmentWith
      folders
      lib
      local
      names
      pins
      hookPrograms
      pythonPackages
      scope
      src
      uv
      ;
  };

  unreadable = firstProblem [
    pin.problem
    selection.problem
  ];
  refusal = firstProblem [
    unreadable
    scope.problem
    (firstProblem (lib.optionals (src != null) (map local.problemOf localMembers)))
    (explainUnfree pin.label (scope.take names))
  ];
  checked = lib.throwIf (refusal != null) refusal;
in
lib.extendDerivation (checked true) (
  lib.mapAttrs (_: checked) (working // { inherit (environment) interpreter; })
  // {
    inherit refusal;
    wheels = lib.throwIf (unreadable != null) unreadable (lib.genAttrs names withRequirements);
  }
) environment
