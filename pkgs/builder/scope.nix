# A pin's members as derivations, in a fixed point with what they require of the Python set.
{
  lib,
  pythonPackages,
  factsFor,
  packageFor, # The set's package for a project, or null.
  wheelAttrs,
  originOf,
  merge,
  scopeOf, # This function, for what building a source requires.
  toolsFor, # What compiling against some members takes.
}:
{
  pin,
  overrides,
  # The recipe's own, which come before the user's.
  ownOverrides ? _: _: { },
  withCompiler,
  # Further arguments for fetchurl, or a function from a member's `name` and `url` to those.
  fetchArgs ? { },
  # Where the local members are, from local.nix.
  local ? null,
  # Packages of nixpkgs, by the member that uses them.
  libraries ? { },
  # Members that another scope has made already.
  shared ? { },
  # Packages to take in place of the set's, by project.
  provided ? { },
  # Requirements that the release does without.
  removed ? [ ],
  # Whether each member is a package that can be used alone. If not, it depends on no pure wheel,
  # so that a new version of one rebuilds no other.
  standalone,
}:
let
  inherit (import ./names.nix { inherit lib; }) matchesAny normalise;
  list = lib.concatStringsSep ", ";
  root = if standalone then pin.name else null;

  graph = import ./graph.nix { inherit lib; } {
    inherit (pin) wheels;
    inherit factsFor root;
    inherit (pythonPackages.stdenv.hostPlatform) system;
    traits = lib.optional withCompiler "compiler";
  };
  members = removeAttrs graph (lib.optional (root != null) root);

  isRemoved = if removed == true then _: true else matchesAny (map normalise removed);
  kept = wheel: lib.filter (name: !(wheel.name == root && isRemoved name));
  # What was left to the Python set belongs to a project even if no wheel requires it.
  leftToSet = lib.filter (name: !graph ? ${name} && pythonPackages ? ${name}) pin.without;
  ordinary = lib.genAttrs (lib.concatMap (wheel: kept wheel wheel.ordinary) (lib.attrValues graph) ++ leftToSet);

  # A package of ours brings its own wheels, and no second build of one can stand beside it.
  lent = lib.mergeAttrsList (
    map (name: scope.${name}.wheels or { }) (
      lib.filter (name: factsFor { inherit name; } ? package) (lib.optionals (root != null) graph.${root}.ordinary)
    )
  );
  outside =
    name:
    if provided ? ${name} || factsFor { inherit name; } ? package then
      provided.${name} or (packageFor name)
    else
      lent.${name} or (packageFor name);

  take = names: lib.remove null (map (name: scope.${name}) names);

  attrsFor =
    wheel:
    let
      attrs = wheelAttrs pin.systems (origin wheel) wheel;
    in
    attrs
    // {
      dependencies = take (kept wheel ((if standalone then wheel.pinned else wheel.native) ++ wheel.ordinary));
      buildInputs = attrs.buildInputs ++ take wheel.lenders;
    };

  memberAttrs =
    wheel:
    let
      attrs = attrsFor wheel;
      given = libraries.${wheel.name};
    in
    attrs
    // {
      pinMember = wheel.name;
    }
    // lib.optionalAttrs (libraries ? ${wheel.name}) {
      buildInputs = attrs.buildInputs ++ given;
      wheelRepairAppendRpaths = [ (lib.makeLibraryPath given) ]; # For those that are opened by name.
    }
    // lib.optionalAttrs (wheel.isLocal && wheel.isBuilt) {
      pythonVerifyFlags = attrs.pythonVerifyFlags ++ [ "--own" ];
      # A wrapper would put the bare interpreter on PATH. The environment wraps the commands.
      dontWrapPythonPrograms = true;
    };

  origin = originOf { inherit fetchArgs inputsFor local; };

  # A source's build requirements are a pin of their own. Equal ones give equal derivations.
  inputsFor =
    wheel:
    let
      scopeWith =
        wheels:
        scopeOf {
          inherit fetchArgs libraries local withCompiler;
          pin = pin // { inherit wheels; without = [ ]; };
          overrides = _: _: { };
          # An extension must be compiled against the very torch that it will run with.
          shared = lib.optionalAttrs (!standalone) (
            lib.mapAttrs (name: _: scope.${name}) (lib.filterAttrs (name: tool: members.${name}.key or null == tool.key) wheels)
          );
          provided = lib.mapAttrs (name: _: scope.${name}) (lib.filterAttrs (_: member: member.source == null) members);
          standalone = false;
        };
      python = merge { scope = scopeWith wheel.buildWheels; };
    in
    {
      inherit python;
      buildInputs = libraries.${wheel.name} or [ ];
      nativeBuildInputs = toolsFor {
        inherit python;
        inherit (scopeWith wheel.buildWheels) graph wheels;
        tools = builtins.intersectAttrs pin.tools (scopeWith (wheel.buildWheels // pin.tools)).wheels;
      };
    };

  plain =
    ordinary outside
    // lib.mapAttrs (
      name: wheel:
      shared.${name} or lent.${name} or (pythonPackages.buildPythonPackage (memberAttrs wheel))
    ) members;
  base = plain // ownOverrides scope plain;
  changes = overrides scope base;
  scope = base // changes;

  strangers = lib.filter (name: !base ? ${name} && !pin.tools ? ${name} && !lib.elem name pin.mentions) (lib.attrNames changes);
  # Asked of the set's names first, so that no package of it is evaluated.
  missing = lib.filter (
    name: !(pythonPackages ? ${name} || changes ? ${name}) && base.${name} == null
  ) (lib.attrNames (ordinary lib.id));
  askers = name: lib.attrNames (lib.filterAttrs (_: wheel: lib.elem name wheel.ordinary) graph);
in
{
  inherit attrsFor graph inputsFor take;
  wheels = lib.mapAttrs (name: _: scope.${name}) members;
  fromOutside = names: take (lib.unique (lib.concatMap (name: graph.${name}.ordinary) names ++ leftToSet));

  problem =
    if !lib.isFunction overrides || !lib.isFunction (overrides scope) then
      "`overrides` must be a function of two arguments: final: prev: { … }."
    else if root != null && changes ? ${root} then
      "`overrides` is for the other wheels of the pin. Give ${root}'s own attributes to the package itself."
    else if strangers != [ ] then
      ''
        `overrides` names ${list strangers}, which the pin neither holds nor requires.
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
