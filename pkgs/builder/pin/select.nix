# The members of a pin that some of its extras and groups need.
{ lib, names }:
pin:
# Each is a list of names, or null for all that were pinned.
{ extras, groups }@wanted:
let
  inherit (names) normalise;
  list = lib.concatStringsSep ", ";

  pinned = kind: map normalise pin.asked.${kind};
  chosen = kind: if wanted.${kind} == null then pinned kind else map normalise wanted.${kind};
  kinds = lib.attrNames wanted;
  isAll = lib.all (kind: lib.subtractLists (chosen kind) (pinned kind) == [ ]) kinds;

  needsOf = kind: lib.concatLists (lib.attrValues (lib.filterAttrs (name: _: lib.elem (normalise name) (chosen kind)) pin.parts.${kind} or { }));
  needed = lib.genAttrs (pin.parts.base ++ lib.concatMap needsOf kinds) (_: true);

  problemOf =
    kind:
    let
      unknown = lib.subtractLists (pinned kind) (chosen kind);
      option = "--${lib.removeSuffix "s" kind}";
    in
    if wanted.${kind} != null && !lib.isList wanted.${kind} then
      "`${kind}` must be a list of names."
    else if unknown != [ ] then
      "`${kind}` names ${list unknown}, but ${pin.label} has ${if pinned kind == [ ] then "none" else "only ${list (pinned kind)}"}. Pin again with ${toString (map (name: "${option} ${name}") (pinned kind ++ unknown))}."
    else if !isAll && pin.parts == null then
      "${pin.label} does not record what each extra and group needs. Run `wheelmoor pin`: it keeps the versions."
    else
      null;
in
{
  problem = lib.findFirst (problem: problem != null) null (map problemOf kinds);
  names = lib.filter (name: isAll || needed ? ${name}) (lib.attrNames pin.wheels);
}
