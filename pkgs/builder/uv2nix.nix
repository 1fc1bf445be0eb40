# lib.uv2nixOverlay: uv2nix still chooses and fetches each wheel. It is then installed, repaired and
# verified as a pinned package is.
pkgs: final: prev:
let
  inherit (pkgs) lib;
  inherit (pkgs.stdenv) hostPlatform;
  inherit (final) python;

  builder = import ./. {
    inherit pkgs python;
    wheelHooks = (import ../../hooks { inherit pkgs; }).forWheels python (_: ours: ours);
  };

  # uv2nix throws for a package with no file for this platform, such as pywin32. That must fail only an
  # environment that uses the package.
  isWheel = package: (builtins.tryEval (package.passthru.format or null == "wheel")).value;
  isPureWheel = src: lib.hasSuffix "-none-any.whl" (src.name or (baseNameOf src));

  # uv2nix takes the first wheel in the lock that fits. soundfile's first is a pure one, and only a later
  # one bundles libsndfile. So `sourceOf` prefers a wheel for the platform to a pure one.
  abiTag = lib.replaceStrings [ "python" "." ] [ "cp" "" ] python.libPrefix;
  platformTag =
    if hostPlatform.isDarwin then
      "macosx_.*_(${if hostPlatform.isAarch64 then "arm64" else "x86_64"}|universal2)"
    else
      "manylinux.*_${lib.removeSuffix "-linux" hostPlatform.system}";
  minorsUpToOurs = lib.filter (minor: !python.pythonOlder "3.${minor}") (map toString (lib.range 2 30));
  isFreeThreaded = lib.hasSuffix "t" abiTag; # Such a Python can't load an abi3 extension.
  pythonTags = lib.concatStringsSep "|" (
    [
      "(py2[.])?py3-none"
      "${lib.removeSuffix "t" abiTag}-(none|${abiTag})"
    ]
    ++ lib.optional (!isFreeThreaded) "cp3(${lib.concatStringsSep "|" minorsUpToOurs})-abi3"
  );
  isForPlatform =
    wheel:
    wheel ? url
    && wheel ? hash
    && builtins.match ".*-(${pythonTags})-${platformTag}[.]whl" wheel.file'.filename != null;
  sourceOf =
    package:
    let
      platformWheel = lib.findFirst isForPlatform null package.passthru.package.wheels;
    in
    if isPureWheel package.src && platformWheel != null then
      pkgs.fetchurl {
        name = platformWheel.file'.filename;
        inherit (platformWheel) url hash;
      }
    else
      package.src;

  graph = builder.graphOf {
    inherit (builder) factsFor;
    inherit (hostPlatform) system;
    root = null;
    traits = [
      "compiler"
      "store"
    ];
    wheels = lib.mapAttrs (name: package: {
      inherit name;
      version = package.version or "0";
      # The graph uses `file` only to test whether the wheel is pure, so a placeholder is enough. A package that is
      # built from source is marked as pure, so it is never a provider, though its requirements may be.
      file = if isWheel package && !isPureWheel (sourceOf package) then "" else "-none-any.whl";
      # All its extras count, since a lock lists only those that some package asks for.
      requires = lib.concatMap lib.attrNames (
        [ package.passthru.dependencies or { } ] ++ lib.attrValues package.passthru.optional-dependencies or { }
      );
    }) (removeAttrs prev [ "unchecked" ]);
  };

  # uv2nix's package `name`, built with our hooks. uv2nix's packages propagate no inputs, so `providers` and all of
  # their transitive providers become direct inputs.
  withHooks =
    name: providers: providersInCycle:
    let
      package = prev.${name};
      ours = builder.wheelSettings "uv2nix" graph.${name};
      allProviders = lib.genericClosure {
        startSet = map (key: { inherit key; }) providers;
        operator = node: map (key: { inherit key; }) graph.${node.key}.providers.required;
      };
      inputs = map (other: final.${other}) (map (node: node.key) allProviders ++ graph.${name}.providers.opened);
    in
    package.overrideAttrs (
      old:
      ours
      // lib.mapAttrs (key: value: old.${key} ++ value) (
        lib.filterAttrs (key: value: lib.isList value && old ? ${key}) ours
      )
      // {
        src = sourceOf package;
        buildInputs = old.buildInputs or [ ] ++ ours.buildInputs ++ inputs;
        pythonPath = inputs;
        wheelCycleLibs = map (other: "${buildOutsideCycle other}/lib") providersInCycle;
      }
    );

  # An extra build of a wheel, without the providers that lead back to it, as in wheel/set.nix.
  buildOutsideCycle =
    name:
    (withHooks name graph.${name}.providers.outsideCycle [ ]).overrideAttrs {
      wheelRepairAllowMissing = [ "*" ];
      dontPythonVerifyImports = true;
    };
in
lib.mapAttrs (
  name: package:
  let
    inherit (graph.${name}) providers;
  in
  if isWheel package then withHooks name providers.required providers.inCycle else package
) prev
// {
  mkVirtualEnv =
    name: spec:
    let
      resolved = final.resolveVirtualEnv spec;
      inGraph = lib.filter (package: graph ? ${package.pname or ""}) resolved;
      nodes = map (package: graph.${package.pname}) inGraph;
      # The user's own packages are those that `spec` names and that are built from source.
      built = map (package: graph.${package.pname}) (lib.filter (package: !isWheel package) inGraph);
      environment = builder.onDemandFor (map (node: node.facts) nodes) // {
        route = "uv2nix";
        packages = map (package: {
          name = package.pname or package.name;
          path = "${package}";
        }) resolved;
        requires = lib.listToAttrs (map (node: lib.nameValuePair node.name node.requires) nodes);
        named = lib.attrNames spec;
        own = lib.filter (name: spec ? ${name}) (map (node: node.name) built);
        # The user sets this in an overlay of their own, which may come before or after ours.
        unchecked = final.unchecked or [ ];
      };
      description = pkgs.writeText "environment.json" (builtins.toJSON { inherit environment; });
    in
    (prev.mkVirtualEnv name spec).overrideAttrs {
      doInstallCheck = true;
      installCheckPhase = builder.environmentSteps [ "link" "verify" ] description;
    };
}
