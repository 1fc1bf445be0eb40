# Adds to each wheel of a pin its facts and its place among the others. Needs only `lib`.
{ lib }:
{
  wheels, # From read-pin.nix.
  root, # The release's own project, or null.
  factsFor,
  system,
  traits, # Those that every wheel has.
}:
let
  inherit (import ./names.nix { inherit lib; }) matchesAny ofFamily;

  names = lib.attrNames wheels;
  isPinned = name: wheels ? ${name};
  # What is built from source gives no other wheel a library, so changing it rebuilds no other.
  isPure = name: wheels.${name}.isBuilt or false || lib.hasSuffix "-none-any.whl" wheels.${name}.file;

  walk =
    start: next:
    map (node: node.key) (
      lib.genericClosure {
        startSet = map (key: { inherit key; }) start;
        operator = node: map (key: { inherit key; }) (next node.key);
      }
    );

  factsWith =
    traits: wheel:
    factsFor {
      inherit (wheel) name version;
      inherit system traits;
    };
  plainFacts = lib.mapAttrs (_: factsWith [ ]) wheels;

  requires = lib.mapAttrs (
    name: wheel: lib.sort builtins.lessThan (lib.unique (wheel.requires ++ plainFacts.${name}.requires))
  ) wheels;
  pinned = lib.mapAttrs (_: lib.filter isPinned) requires;
  reach = lib.mapAttrs (name: _: lib.genAttrs (walk [ name ] (key: pinned.${key})) (_: true)) wheels;

  # Wheels may require each other; derivations cannot. Within a cycle the release itself keeps its
  # edges, and any other wheel keeps those to names that sort before its own.
  edges = lib.mapAttrs (
    from: lib.filter (to: from == root || (to != root && (to < from || !reach.${to} ? ${from})))
  ) pinned;
in
lib.mapAttrs (
  name: wheel:
  let
    own = traits ++ lib.concatMap (other: plainFacts.${other}.gives) (lib.attrNames reach.${name});
    facts = factsWith own wheel;
    holders = edge: if edge ? from then ofFamily names name edge.from else [ ];
    librariesOnly = lib.optionals (facts.librariesOnly != [ ]) (
      lib.filter (other: matchesAny facts.librariesOnly other && !reach.${name} ? ${other}) names
    );
  in
  wheel
  // {
    traits = own;
    # What it opens from a wheel that is not in the pin stays absent.
    facts = facts // {
      opens = lib.filter (edge: !edge ? from || holders edge != [ ]) facts.opens;
    };
    isPure = isPure name;

    pinned = edges.${name};
    # Itself, and every member that it requires, however indirectly.
    closure = lib.attrNames reach.${name};
    ordinary = lib.filter (other: !isPinned other) requires.${name};
    # The wheels with native code that it requires, directly or through pure ones.
    native = lib.sort builtins.lessThan (
      lib.filter (other: !isPure other) (walk edges.${name} (key: lib.optionals (isPure key) edges.${key}))
    );
    # Those whose libraries it uses without requiring them.
    lenders = lib.unique (lib.concatMap holders facts.opens ++ librariesOnly);
    # The members that only --with has brought, and which a release must bring along.
    extras = lib.filter (other: !reach.${name} ? ${other} && !lib.elem other librariesOnly) names;
  }
) wheels
