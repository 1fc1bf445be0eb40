{ lib }:
/**
  Adds to each package of a pin its facts and its dependencies on the others. The end of this file
  describes the added fields, and tests/nix/graph.nix has more examples.

  A provider of a package is another package whose shared libraries it may link or open.

  # Type

  ```
  graphOf :: {
    wheels :: { ${name} :: { name, version, file, requires, libraries?, optional?, ... } },
    root :: String | Null,
    factsFor :: { name, version, system, traits } -> Facts,
    system :: String,
    traits :: [String],
  } -> { ${name} :: { facts, traits, isPure, closure, providers, ... } }
  ```

  # Example

  timm is pure Python, so its dependant looks through it, and finds torch's libraries:

  ```nix
  (graphOf {
    wheels = {
      app = { name = "app"; version = "1"; file = "app-cp313.whl"; requires = [ "timm" ]; };
      timm = { name = "timm"; version = "1"; file = "timm-none-any.whl"; requires = [ "torch" ]; };
      torch = { name = "torch"; version = "2.16.0"; file = "torch-cp313.whl"; requires = [ ]; };
    };
    root = null;
    inherit factsFor;
    system = "x86_64-linux";
    traits = [ ];
  }).app.providers.required
  => [ "torch" ]
  ```
*/
{
  wheels, # The pin's packages, as pin/read.nix describes them.
  root, # The name of the package that a release's pin is for, or null.
  factsFor,
  system,
  traits, # The traits that every package has.
}:
let
  inherit (import ./names.nix { inherit lib; }) matchesAny ofFamily;

  names = lib.attrNames wheels;
  isPinned = name: wheels ? ${name};
  isPure = name: wheels.${name}.isBuilt or false || lib.hasSuffix "-none-any.whl" wheels.${name}.file;
  sortedUnique = list: lib.sort builtins.lessThan (lib.unique list);

  factsWith =
    traits: package:
    factsFor {
      inherit (package) name version;
      inherit system traits;
    };
  # A package's traits come from the graph, so the graph is made from the facts that need no trait.
  baseFacts = lib.mapAttrs (_: factsWith [ ]) wheels;

  offersLibraries =
    name:
    let
      recorded = wheels.${name}.libraries or null;
    in
    if baseFacts.${name}.private or false then
      false
    else if recorded == null then
      !isPure name # The pin does not say, so any wheel with native code may.
    else
      recorded;

  # The names in `start`, and all that `next` leads to from them.
  walk =
    start: next:
    map (node: node.key) (
      lib.genericClosure {
        startSet = map (key: { inherit key; }) start;
        operator = node: map (key: { inherit key; }) (next node.key);
      }
    );
  # For each name, a set that has itself and all that `edges` lead to from it.
  closuresOf = edges: lib.mapAttrs (name: _: lib.genAttrs (walk [ name ] (key: edges.${key})) (_: true)) edges;

  # Wheels may require each other, but derivations can't. So in a cycle the root keeps its edges, and
  # any other package keeps only those to names that sort before its own.
  keepsEdge =
    closures: from: to:
    let
      isInCycle = closures.${to} ? ${from};
    in
    from == root || (to != root && (to < from || !isInCycle));

  # A project gets a recommended package only if it asks for it, as it would in a plain venv.
  undeclared = name: baseFacts.${name}.requires ++ lib.optionals (root != null) baseFacts.${name}.recommends;
  requires = lib.mapAttrs (name: package: sortedUnique (package.requires ++ undeclared name)) wheels;
  pinnedRequires = lib.mapAttrs (_: lib.filter isPinned) requires;
  closures = closuresOf pinnedRequires;

  # The first packages with libraries on each path from `start`. Each brings its own providers along.
  nearestProviders =
    name: start:
    let
      next = other: if other == name || !offersLibraries other then pinnedRequires.${other} else [ ];
    in
    sortedUnique (lib.remove name (lib.filter offersLibraries (walk start next)));
  requiredProviders = lib.mapAttrs nearestProviders pinnedRequires;
  allProviders = lib.mapAttrs (
    name: package: nearestProviders name (pinnedRequires.${name} ++ lib.filter isPinned package.optional or [ ])
  ) wheels;
  providerClosures = closuresOf allProviders;
in
lib.mapAttrs (
  name: package:
  let
    closure = lib.attrNames closures.${name};
    notRequired = lib.filter (other: !closures.${name} ? ${other}) names;
    ownTraits = traits ++ lib.concatMap (other: baseFacts.${other}.gives) closure;
    facts = factsWith ownTraits package;

    # The pinned packages that an entry of the fact `opens` refers to.
    targetsOf = entry: if entry ? from then ofFamily names name entry.from else [ ];
    librariesOnly = lib.optionals (facts.librariesOnly != [ ]) (
      lib.filter (matchesAny facts.librariesOnly) notRequired
    );
    acyclicProviders = lib.filter (keepsEdge providerClosures name) allProviders.${name};
  in
  package
  // {
    traits = ownTraits;
    facts = facts // {
      # An entry is dropped if the pin lacks the package that it opens libraries from.
      opens = lib.filter (entry: !entry ? from || targetsOf entry != [ ]) facts.opens;
    };
    isPure = isPure name;

    # The package itself, and every pinned package that it requires, however indirectly.
    inherit closure;
    # Its direct requirements that the pin has, less those that would close a cycle.
    requiresFromPin = lib.filter (keepsEdge closures name) pinnedRequires.${name};
    # Its direct requirements that must come from the Python set.
    requiresFromSet = lib.filter (other: !isPinned other) requires.${name};
    # The pin's packages that it does not require. For the root, `wheelmoor pin --with` added these.
    notRequired = lib.subtractLists librariesOnly notRequired;

    providers = {
      # The providers that it requires, as torchvision does torch.
      required = lib.filter (other: lib.elem other requiredProviders.${name}) acyclicProviders;
      # The providers that only one of its extras requires. Nobody asked for that extra, but the pin
      # has them for another reason.
      optional = lib.subtractLists requiredProviders.${name} acyclicProviders;
      # The providers whose libraries it opens with dlopen, by its facts. cuDNN opens NVRTC's.
      opened = lib.unique (lib.concatMap targetsOf facts.opens ++ librariesOnly);
      # The providers that lead back to it, and so can't be inputs of its derivation. It links against
      # an extra build of each instead.
      inCycle = lib.remove root (lib.subtractLists acyclicProviders allProviders.${name});
      # The providers that do not lead back to it. An extra build of it has only these as inputs.
      outsideCycle = lib.filter (other: !providerClosures.${other} ? ${name}) allProviders.${name};
    };
  }
) wheels
