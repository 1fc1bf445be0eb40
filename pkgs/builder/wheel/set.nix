# A wheel set has a derivation for each package of a pin, plus the packages that those need from nixpkgs' Python
# set. The user's `overrides` is an overlay over both.
#
# Here `package` is a pinned package as lib/graph.nix describes it, and `wheels` are the derivations.
{
  lib,
  pkgs,
  pythonPackages,
  factsFor,
  graphOf,
  makeVenv,
  names,
  packageFor,
  toolsFor,
  wheelAttrs,
  wheelFileOf,
  wheelSetOf, # This very function. A source's build requirements are a wheel set too.
}:
{
  pin,
  overrides,
  withCompiler,
  # Further arguments for fetchurl, or a function from a package's `name` and `url` to those.
  fetchArgs ? { },
  # Where the local packages are, from pin/local.nix.
  local ? null,
  # Packages of nixpkgs, by the name of the pinned package that needs their libraries.
  libraries ? { },
  # Derivations that another wheel set has made already, by name.
  shared ? { },
  # Derivations to take in place of the Python set's, by name.
  provided ? { },
  # The root's `pythonRemoveDeps`: globs of requirements to drop, or true for all.
  removed ? [ ],
  # If true, each wheel depends on all that it requires, as a package of a Python set does. If false, it
  # depends only on its providers of libraries, so that upgrading markupsafe does not rebuild torch.
  propagateAll,
}:
let
  inherit (names) matchesAny normalise;
  commaSeparated = lib.concatStringsSep ", ";

  # The package that a release's pin is for. release.nix builds it, so it is not among `wheels`.
  root = if propagateAll then pin.name else null;

  graph = graphOf {
    inherit factsFor root;
    inherit (pythonPackages.stdenv.hostPlatform) system;
    wheels = pin.packages;
    traits = [ "store" ] ++ lib.optional withCompiler "compiler";
  };
  graphWithoutRoot = if root == null then graph else removeAttrs graph [ root ];

  isRemoved = if removed == true then _: true else matchesAny (map normalise removed);
  withoutRemoved =
    package: requirements:
    if package.name == root then lib.filter (name: !isRemoved name) requirements else requirements;

  # What `wheelmoor pin --without` left to the Python set. A project gets it even if no wheel requires it.
  leftToSet = lib.filter (name: !graph ? ${name} && pythonPackages ? ${name}) pin.without;
  namesFromSet =
    lib.concatMap (package: withoutRemoved package package.requiresFromSet) (lib.attrValues graph) ++ leftToSet;

  # A package that wheelmoor ships has its own pinned wheels: pytorch-bin has NVIDIA's, for example. If the root
  # requires such a package, those wheels are reused, since an environment can't hold two builds of the same wheel.
  isShipped = name: factsFor { inherit name; } ? package;
  shippedRequirements = lib.optionals (root != null) (lib.filter isShipped graph.${root}.requiresFromSet);
  wheelsOfShipped = lib.mergeAttrsList (map (name: final.${name}.wheels or { }) shippedRequirements);

  fromSet =
    name:
    if provided ? ${name} then
      provided.${name}
    else if isShipped name then
      packageFor name
    else
      wheelsOfShipped.${name} or (packageFor name);

  # An override may set a name to null, to leave that package out.
  derivationsOf = names: lib.remove null (map (name: final.${name}) names);

  # buildPythonPackage's attributes for a package. `route` is "release" or "pinned".
  attrsFor =
    route: package:
    let
      inherit (package) providers;
      file = wheelFileOf { inherit buildEnvironmentOf fetchArgs local; } package;
      attrs = wheelAttrs pin.systems route file package;
      # The pin does not record which packages of the Python set have shared libraries, so each one that the wheel's
      # metadata requires counts as a provider. A requirement that only the facts add does not count: torch imports
      # numpy, for example, but does not link against it.
      declaredFromSet = lib.filter (name: lib.elem name package.requires) package.requiresFromSet;
      dependencies =
        if propagateAll then
          package.requiresFromPin ++ package.requiresFromSet
        else
          providers.required ++ declaredFromSet;
      otherProviders = providers.opened ++ lib.optionals (!propagateAll) providers.optional;
    in
    attrs
    // {
      dependencies = derivationsOf (withoutRemoved package dependencies);
      buildInputs = attrs.buildInputs ++ derivationsOf otherProviders;
      wheelCycleLibs = map (name: "${buildOutsideCycle name}/lib") providers.inCycle;
    };

  # An extra build of a wheel that is in a dependency cycle, without the providers that depend on it in turn. Those
  # providers link against this build, which breaks the cycle.
  buildOutsideCycle =
    name:
    final.${name}.overridePythonAttrs {
      dependencies = derivationsOf graph.${name}.providers.outsideCycle;
      buildInputs = libraries.${name} or [ ] ++ derivationsOf graph.${name}.providers.opened;
      wheelCycleLibs = [ ];
      wheelRepairAllowMissing = [ "*" ];
      dontPythonVerifyImports = true;
    };

  buildWheel =
    package:
    let
      attrs = attrsFor "pinned" package;
      usersLibraries = libraries.${package.name};
    in
    pythonPackages.buildPythonPackage (
      attrs
      // {
        passthru = attrs.passthru // {
          isFromPin = true;
        };
        # A wrapper would put the bare interpreter on PATH, and hide the files beside a script.
        # The environment gives each command its own Python.
        dontWrapPythonPrograms = true;
        # The conflict check would start Python and find nothing new. An environment has one build of each package,
        # and a release's root runs the check on its whole closure.
        catchConflicts = false;
      }
      // lib.optionalAttrs (libraries ? ${package.name}) {
        buildInputs = attrs.buildInputs ++ usersLibraries;
        wheelRepairAppendRpaths = [ (lib.makeLibraryPath usersLibraries) ]; # For dlopen.
      }
    );

  # The arguments that source.nix needs to build a package from source. Its build requirements form a separate wheel
  # set, so two sources with the same build requirements share those derivations.
  buildEnvironmentOf =
    package:
    let
      finalOf = lib.mapAttrs (name: _: final.${name});
      isPinnedAlike = name: requirement: graphWithoutRoot.${name}.key or null == requirement.key;
      wheelSetWith =
        packages:
        wheelSetOf {
          inherit
            fetchArgs
            libraries
            local
            withCompiler
            ;
          pin = pin // {
            inherit packages;
            without = [ ];
          };
          overrides = _: _: { };
          # A build requirement that is pinned to the same file as a runtime package reuses that package's
          # derivation. An extension must be compiled against the same build of torch that it will run with.
          shared = lib.optionalAttrs (!propagateAll) (finalOf (lib.filterAttrs isPinnedAlike packages));
          provided = finalOf (lib.filterAttrs (_: other: other.source == null) graphWithoutRoot);
          propagateAll = false;
        };
      requirements = wheelSetWith package.buildRequirements;
      python = makeVenv { wheelSet = requirements; };
    in
    {
      inherit python;
      # Sources take zlib's headers for granted, since Debian's python3-dev brings them.
      buildInputs = libraries.${package.name} or [ ] ++ [ pkgs.zlib ];
      nativeBuildInputs = toolsFor {
        inherit python;
        inherit (requirements) graph wheels;
        tools = builtins.intersectAttrs pin.tools (wheelSetWith (package.buildRequirements // pin.tools)).wheels;
      };
    };

  prev =
    lib.genAttrs namesFromSet fromSet
    // lib.mapAttrs (name: package: shared.${name} or wheelsOfShipped.${name} or (buildWheel package)) graphWithoutRoot;
  overridden = overrides final prev;
  final = prev // overridden;

  # A setting may name a package that the pin has only for another system or Python.
  isInAnyTarget = name: lib.elem name pin.allNames;
  isOverridable = name: prev ? ${name} || pin.tools ? ${name} || isInAnyTarget name;
  unknownOverrides = lib.filter (name: !isOverridable name) (lib.attrNames overridden);
  unknownLibraries = lib.filter (name: !graph ? ${name}) (lib.attrNames libraries);

  # The attribute names are tested before `prev.${name}`, so that this check evaluates no package of the Python set.
  isMissing = name: !(pythonPackages ? ${name} || overridden ? ${name}) && prev.${name} == null;
  missing = lib.sort builtins.lessThan (lib.unique (lib.filter isMissing namesFromSet));
  missingProblem =
    let
      dependantsOf = name: lib.attrNames (lib.filterAttrs (_: package: lib.elem name package.requiresFromSet) graph);
      dependants = lib.unique (lib.concatMap dependantsOf missing);
      options = map (name: "--with ${name}") missing ++ lib.optional (pin.index != null) "--index ${pin.index}";
      command = "wheelmoor pin ${pin.name}==${pin.version} ${toString options} --output FILE";
      remedy =
        if pin.name == null then
          "Add it to the project's requirements, and pin them again."
        else
          "Pin it too: ${command}, with FILE as `pins`.";
    in
    ''
      This Python set has no ${commaSeparated missing}, which ${commaSeparated dependants} requires.
      ${remedy}
      Or supply it: overrides = final: prev: { ${lib.head missing} = …; };'';
in
{
  inherit
    attrsFor
    buildEnvironmentOf
    derivationsOf
    graph
    ;
  wheels = lib.mapAttrs (name: _: final.${name}) graphWithoutRoot;

  # The derivations that the named packages take from the Python set.
  dependenciesFromSet =
    names: derivationsOf (lib.unique (lib.concatMap (name: graph.${name}.requiresFromSet) names ++ leftToSet));

  problem =
    if !lib.isFunction overrides || !lib.isFunction (overrides final) then
      "`overrides` must be a function of two arguments: final: prev: { … }."
    else if root != null && overridden ? ${root} then
      "`overrides` is for the other wheels of the pin. Give ${root}'s own attributes to the package itself."
    else if unknownOverrides != [ ] then
      ''
        `overrides` names ${commaSeparated unknownOverrides}, which the pin neither holds nor requires.
        Names are in lower case, with hyphens. These can be overridden: ${commaSeparated (lib.attrNames prev)}.''
    else if !lib.all isInAnyTarget unknownLibraries then
      ''
        `libraries` names ${commaSeparated unknownLibraries}, which the pin does not hold.
        Names are in lower case, with hyphens. It holds: ${commaSeparated (lib.attrNames graph)}.''
    else if missing != [ ] then
      missingProblem
    else
      null;
}
