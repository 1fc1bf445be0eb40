# A pin's members as derivations, in a fixed point with what they require of the Python set.
{
  lib,
  pkgs,
  pythonPackages,
  factsFor,
  graphOf,
  names,
  packageFor, # The set's package for a project, or null.
  wheelAttrs,
  originOf,
  makeVenv,
  wheelSetOf, # This function, for what building a source requires.
  toolsFor, # What compiling against some members takes.
}:
{
  pin,
  overrides,
  withCompiler,
  # Further arguments for fetchurl, or a function from a member's `name` and `url` to those.
  fetchArgs ? { },
  # Where the local members are, from pin/local.nix.
  local ? null,
  # Packages of nixpkgs, by the member that uses them.
  libraries ? { },
  # Members that another scope has made already.
  shared ? { },
  # Packages to take in place of the set's, by project.
  provided ? { },
  # Requirements that the release does without.
  removed ? [ ],
  # Whether each member depends on all that it requires, as a package of a Python set does. If not,
  # it depends only on what can give it a library, so that a new version of any other leaves it alone.
  asPackages,
}:
let
  inherit (names) matchesAny normalise;
  list = lib.concatStringsSep ", ";
  root = if asPackages then pin.name else null;

  graph = graphOf {
    inherit (pin) wheels;
    inherit factsFor root;
    inherit (pythonPackages.stdenv.hostPlatform) system;
    traits = [ "store" ] ++ lib.optional withCompiler "compiler";
  };
  members = removeAttrs graph (lib.optional (root != null) root);

  isRemoved = if removed == true then _: true else matchesAny (map normalise removed);
  kept = wheel: lib.filter (name: !(wheel.name == root && isRemoved name));
  # What was left to the Python set belongs to a project even if no wheel requires it.
  leftToSet = lib.filter (name: !graph ? ${name} && pythonPackages ? ${name}) pin.without;
  ordinary = lib.genAttrs (lib.concatMap (wheel: kept wheel wheel.fromSet) (lib.attrValues graph) ++ leftToSet);

  # A package of ours brings its own wheels, and no second build of one can stand beside it.
  broughtByOurs = lib.mergeAttrsList (
    map (name: scope.${name}.wheels or { }) (
      lib.filter (name: factsFor { inherit name; } ? package) (lib.optionals (root != null) graph.${root}.fromSet)
    )
  );
  outside =
    name:
    if provided ? ${name} || factsFor { inherit name; } ? package then
      provided.${name} or (packageFor name)
    else
      broughtByOurs.${name} or (packageFor name);

  take = names: lib.remove null (map (name: scope.${name}) names);

  attrsFor =
    route: wheel:
    let
      attrs = wheelAttrs pin.systems route (origin wheel) wheel;
      inherit (wheel) providers;
      # What only the facts require gives it no library.
      declared = lib.filter (name: lib.elem name wheel.requires) wheel.fromSet;
    in
    attrs
    // {
      dependencies = take (kept wheel (if asPackages then wheel.pinned ++ wheel.fromSet else providers.required ++ declared));
      buildInputs = attrs.buildInputs ++ take (providers.opened ++ lib.optionals (!asPackages) providers.optional);
      wheelCycleLibs = map (name: "${outsideItsCycle name}/lib") providers.inCycle;
    };

  outsideItsCycle =
    name:
    scope.${name}.overridePythonAttrs {
      dependencies = take graph.${name}.providers.outsideCycle;
      buildInputs = libraries.${name} or [ ] ++ take graph.${name}.providers.opened;
      wheelCycleLibs = [ ];
      wheelRepairAllowMissing = [ "*" ];
      dontPythonVerifyImports = true;
    };

  memberAttrs =
    wheel:
    let
      attrs = attrsFor "member" wheel;
      given = libraries.${wheel.name};
    in
    attrs
    // {
      passthru = attrs.passthru // {
        pinMember = wheel.name;
      };
      # A wrapper would put the bare interpreter on PATH, and hide the files beside a script.
      # The environment gives each command its own Python.
      dontWrapPythonPrograms = true;
      # An environment takes one build of each package, and a release tests its whole closure.
      # Here that test would only cost a start of Python.
      catchConflicts = false;
    }
    // lib.optionalAttrs (libraries ? ${wheel.name}) {
      buildInputs = attrs.buildInputs ++ given;
      wheelRepairAppendRpaths = [ (lib.makeLibraryPath given) ]; # For those that are opened by name.
    };

  origin = originOf { inherit fetchArgs inputsFor local; };

  # A source's build requirements are a pin of their own. Equal ones give equal derivations.
  inputsFor =
    wheel:
    let
      scopeWith =
        wheels:
        wheelSetOf {
          inherit fetchArgs libraries local withCompiler;
          pin = pin // { inherit wheels; without = [ ]; };
          overrides = _: _: { };
          # An extension must be compiled against the very torch that it will run with.
          shared = lib.optionalAttrs (!asPackages) (
            lib.mapAttrs (name: _: scope.${name}) (lib.filterAttrs (name: tool: members.${name}.key or null == tool.key) wheels)
          );
          provided = lib.mapAttrs (name: _: scope.${name}) (lib.filterAttrs (_: member: member.source == null) members);
          asPackages = false;
        };
      python = makeVenv { scope = scopeWith wheel.buildWheels; };
    in
    {
      inherit python;
      # Elsewhere zlib's headers come with Python's, as in Debian's python3-dev, so no source asks for them.
      buildInputs = libraries.${wheel.name} or [ ] ++ [ pkgs.zlib ];
      nativeBuildInputs = toolsFor {
        inherit python;
        inherit (scopeWith wheel.buildWheels) graph wheels;
        tools = builtins.intersectAttrs pin.tools (scopeWith (wheel.buildWheels // pin.tools)).wheels;
      };
    };

  base =
    ordinary outside
    // lib.mapAttrs (
      name: wheel:
      shared.${name} or broughtByOurs.${name} or (pythonPackages.buildPythonPackage (memberAttrs wheel))
    ) members;
  changes = overrides scope base;
  scope = base // changes;

  unknownOverrides = lib.filter (name: !base ? ${name} && !pin.tools ? ${name} && !lib.elem name pin.mentions) (lib.attrNames changes);
  # Asked of the set's names first, so that no package of it is evaluated.
  missing = lib.filter (
    name: !(pythonPackages ? ${name} || changes ? ${name}) && base.${name} == null
  ) (lib.attrNames (ordinary lib.id));
  askers = name: lib.attrNames (lib.filterAttrs (_: wheel: lib.elem name wheel.fromSet) graph);
in
{
  inherit attrsFor graph inputsFor take;
  wheels = lib.mapAttrs (name: _: scope.${name}) members;
  fromOutside = names: take (lib.unique (lib.concatMap (name: graph.${name}.fromSet) names ++ leftToSet));

  problem =
    if !lib.isFunction overrides || !lib.isFunction (overrides scope) then
      "`overrides` must be a function of two arguments: final: prev: { … }."
    else if root != null && changes ? ${root} then
      "`overrides` is for the other wheels of the pin. Give ${root}'s own attributes to the package itself."
    else if unknownOverrides != [ ] then
      ''
        `overrides` names ${list unknownOverrides}, which the pin neither holds nor requires.
        Names are in lower case, with hyphens. These can be overridden: ${list (lib.attrNames base)}.''
    else if lib.any (name: !graph ? ${name} && !lib.elem name pin.mentions) (lib.attrNames libraries) then
      ''
        `libraries` names ${list (lib.filter (name: !graph ? ${name}) (lib.attrNames libraries))}, which the pin does not hold.
        Names are in lower case, with hyphens. It holds: ${list (lib.attrNames graph)}.''
    else if missing != [ ] then
      ''
        This Python set has no ${list missing}, which ${list (lib.unique (lib.concatMap askers missing))} requires.
        ${
          if pin.name == null then
            "Add it to the project's requirements, and pin them again."
          else
            "Pin it too: wheelmoor pin ${pin.name}==${pin.version} ${
              lib.concatMapStrings (name: "--with ${name} ") missing
            }${lib.optionalString (pin.index != null) "--index ${pin.index} "}--output FILE, with FILE as `pins`."
        }
        Or supply it: overrides = final: prev: { ${lib.head missing} = …; };''
    else
      null;
}
