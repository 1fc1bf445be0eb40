# A pin's members as derivations, in a fixed point with what they require of the Python set.
{
  lib,
  pythonPackages,
  factsFor,
  packageFor, # The set's package for a project, or null.
  wheelAttrs,
}:
{
  pin,
  overrides,
  # The recipe's own, which come before the user's.
  ownOverrides ? _: _: { },
  withCompiler,
  # Further arguments for fetchurl, or a function from a member's `name` and `url` to those.
  fetchArgs ? { },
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
      attrs = wheelAttrs pin.systems fetchArgs wheel;
    in
    attrs
    // {
      dependencies = take (kept wheel ((if standalone then wheel.pinned else wheel.native) ++ wheel.ordinary));
      buildInputs = attrs.buildInputs ++ take wheel.lenders;
    };

  plain =
    ordinary outside
    // lib.mapAttrs (
      name: wheel: lent.${name} or (pythonPackages.buildPythonPackage (attrsFor wheel // { pinMember = name; }))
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
  inherit attrsFor graph take;
  wheels = lib.mapAttrs (name: _: scope.${name}) members;
  fromOutside = take (lib.attrNames (ordinary lib.id));

  problem =
    if !lib.isFunction overrides || !lib.isFunction (overrides scope) then
      "`overrides` must be a function of two arguments: final: prev: { … }."
    else if root != null && changes ? ${root} then
      "`overrides` is for the other wheels of the pin. Give ${root}'s own attributes to the package itself."
    else if strangers != [ ] then
      ''
        `overrides` names ${list strangers}, which the pin neither holds nor requires.
        Names are in lower case, with hyphens. These can be overridden: ${list (lib.attrNames base)}.''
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
