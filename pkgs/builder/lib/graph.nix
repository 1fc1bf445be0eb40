# Adds to each wheel of a pin its facts and its place among the others. Needs only `lib`.
# tests/nix/graph.nix has examples.
{ lib }:
{
  # By name: { name, version, file, requires, libraries ? null, optional ? [ ] }, as in pin/read.nix.
  wheels,
  root, # The release's own project, or null.
  factsFor,
  system,
  traits, # Those that every wheel has.
}:
let
  inherit (import ./names.nix { inherit lib; }) matchesAny ofFamily;

  names = lib.attrNames wheels;
  isPinned = name: wheels ? ${name};
  isPure = name: wheels.${name}.isBuilt or false || lib.hasSuffix "-none-any.whl" wheels.${name}.file;
  # Where the pin does not say, any wheel with native code may.
  hasLibraries =
    name:
    !plainFacts.${name}.private or false
    && (if wheels.${name}.libraries or null == null then !isPure name else wheels.${name}.libraries);
  sorted = list: lib.sort builtins.lessThan (lib.unique list);

  walk =
    start: next:
    map (node: node.key) (
      lib.genericClosure {
        startSet = map (key: { inherit key; }) start;
        operator = node: map (key: { inherit key; }) (next node.key);
      }
    );
  # For each name, the set of itself and all that the edges lead to.
  reachOf = edges: lib.mapAttrs (name: _: lib.genAttrs (walk [ name ] (key: edges.${key})) (_: true)) edges;

  # Wheels may require each other; derivations cannot. Within a cycle the release itself keeps its
  # edges, and any other wheel keeps those to names that sort before its own.
  isKept = reach: from: to: from == root || (to != root && (to < from || !reach.${to} ? ${from}));

  factsWith =
    traits: wheel:
    factsFor {
      inherit (wheel) name version;
      inherit system traits;
    };
  plainFacts = lib.mapAttrs (_: factsWith [ ]) wheels;

  requires = lib.mapAttrs (name: wheel: sorted (wheel.requires ++ plainFacts.${name}.requires)) wheels;
  pinned = lib.mapAttrs (_: lib.filter isPinned) requires;
  reach = reachOf pinned;

  # The nearest wheels with libraries that `start` leads to. Each of them brings those behind it.
  nearest =
    name: start:
    sorted (
      lib.remove name (lib.filter hasLibraries (walk start (key: lib.optionals (key == name || !hasLibraries key) pinned.${key})))
    );
  required = lib.mapAttrs nearest pinned;
  providers = lib.mapAttrs (name: wheel: nearest name (pinned.${name} ++ lib.filter isPinned wheel.optional or [ ])) wheels;
  providerReach = reachOf providers;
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
    kept = lib.filter (isKept providerReach name) providers.${name};
  in
  wheel
  // {
    traits = own;
    # What it opens from a wheel that is not in the pin stays absent.
    facts = facts // {
      opens = lib.filter (edge: !edge ? from || holders edge != [ ]) facts.opens;
    };
    isPure = isPure name;

    # Itself, and every member that it requires, however indirectly.
    closure = lib.attrNames reach.${name};
    # The members that it requires directly, with no cycle.
    pinned = lib.filter (isKept reach name) pinned.${name};
    # What it requires of the Python set.
    fromSet = lib.filter (other: !isPinned other) requires.${name};
    # The members that only --with has brought, and which a release must bring along.
    added = lib.filter (other: !reach.${name} ? ${other} && !lib.elem other librariesOnly) names;

    # The members that can give it a library.
    providers = {
      # It requires these.
      required = lib.filter (other: lib.elem other required.${name}) kept;
      # Only an extra that nobody asked for does, but they are there.
      optional = lib.subtractLists required.${name} kept;
      # Its facts say that it opens their libraries by name.
      opened = lib.unique (lib.concatMap holders facts.opens ++ librariesOnly);
      # Derivations can't depend on each other in a cycle. These lead back to it, so it links against
      # an extra build of each.
      inCycle = lib.remove root (lib.subtractLists kept providers.${name});
      # What such an extra build of it is made with: its providers that do not lead back to it.
      outsideCycle = lib.filter (other: !providerReach.${other} ? ${name}) providers.${name};
    };
  }
) wheels
