# Selects from a pin the packages that are always needed, and those of the given extras and dependency groups.
{ lib, names }:
pin:
# Each is a list of names, or null for all that were pinned.
{ extras, groups }@wanted:
let
  inherit (names) normalise;
  commaSeparated = lib.concatStringsSep ", ";

  # Below, `kind` is "extras" or "groups".
  kinds = lib.attrNames wanted;
  pinned = kind: map normalise pin.requested.${kind};
  chosen = kind: if wanted.${kind} == null then pinned kind else map normalise wanted.${kind};
  isAllChosen = lib.all (kind: lib.subtractLists (chosen kind) (pinned kind) == [ ]) kinds;

  neededBy =
    kind:
    let
      chosenParts = lib.filterAttrs (name: _: lib.elem (normalise name) (chosen kind)) pin.parts.${kind} or { };
    in
    lib.concatLists (lib.attrValues chosenParts);
  needed = lib.genAttrs (pin.parts.base ++ lib.concatMap neededBy kinds) (_: true);

  problemOf =
    kind:
    let
      unknown = lib.subtractLists (pinned kind) (chosen kind);
      available = if pinned kind == [ ] then "none" else "only ${commaSeparated (pinned kind)}";
      options = toString (map (name: "--${lib.removeSuffix "s" kind} ${name}") (pinned kind ++ unknown));
    in
    if wanted.${kind} != null && !lib.isList wanted.${kind} then
      "`${kind}` must be a list of names."
    else if unknown != [ ] then
      "`${kind}` names ${commaSeparated unknown}, but ${pin.label} has ${available}. Pin again with ${options}."
    else if !isAllChosen && pin.parts == null then
      "${pin.label} does not record what each extra and group needs. Run `wheelmoor pin`: it keeps the versions."
    else
      null;
in
{
  problem = lib.findFirst (problem: problem != null) null (map problemOf kinds);
  names = lib.filter (name: isAllChosen || needed ? ${name}) (lib.attrNames pin.packages);
}
