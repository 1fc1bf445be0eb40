# lib.uv2nixOverlay: uv2nix still chooses and fetches each wheel. It is then installed, repaired and
# verified as a member of a pin is.
pkgs:
final: prev:
let
  inherit (pkgs) lib;
  inherit (pkgs.stdenv) hostPlatform;
  inherit (final) python;

  builder = import ./. {
    inherit pkgs python;
    wheelHooks = (import ../../hooks { inherit pkgs; }).forWheels python (_: ours: ours);
  };

  # uv2nix throws for a package that has nothing for this platform, which no one may ever ask for.
  isWheel = package: (builtins.tryEval (package.passthru.format or null == "wheel")).value;
  isAnyWheel = src: lib.hasSuffix "-none-any.whl" (src.name or (baseNameOf src));

  # It takes a lock's first wheel that fits. Where that is a pure one, a later one has the libraries.
  tag = lib.replaceStrings [ "python" "." ] [ "cp" "" ] python.libPrefix;
  platform =
    if hostPlatform.isDarwin then
      "macosx_.*_(${if hostPlatform.isAarch64 then "arm64" else "x86_64"}|universal2)"
    else
      "manylinux.*_${lib.removeSuffix "-linux" hostPlatform.system}";
  minorsUpToOurs = lib.filter (minor: !python.pythonOlder "3.${minor}") (map toString (lib.range 2 30));
  fitting = ".*-((py2[.])?py3-none|cp3(${lib.concatStringsSep "|" minorsUpToOurs})-abi3|${lib.removeSuffix "t" tag}-(none|${tag}))-${platform}[.]whl";
  isForPlatform =
    wheel: wheel ? url && wheel ? hash && builtins.match fitting wheel.file'.filename != null;
  sourceOf =
    package:
    let
      better = lib.findFirst isForPlatform null package.passthru.package.wheels;
    in
    if isAnyWheel package.src && better != null then
      pkgs.fetchurl {
        name = better.file'.filename;
        inherit (better) url hash;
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
      # What is built from source offers no libraries, but its requirements may.
      file = if isWheel package && !isAnyWheel (sourceOf package) then "" else "-none-any.whl";
      # A lock lists only the extras that something asks for.
      requires = lib.concatMap lib.attrNames (
        [ package.passthru.dependencies or { } ] ++ lib.attrValues package.passthru.optional-dependencies or { }
      );
    }) (removeAttrs prev [ "unchecked" ]);
  };

  # `direct` names the packages that can give it a library. uv2nix's packages bring none of their own
  # inputs along, so those behind them are listed too.
  withHooks =
    name: direct: cycle:
    let
      package = prev.${name};
      ours = builder.wheelSettings "uv2nix" graph.${name};
      needed = lib.genericClosure {
        startSet = map (key: { inherit key; }) direct;
        operator = node: map (key: { inherit key; }) graph.${node.key}.providers.required;
      };
      inputs = map (other: final.${other}) (map (node: node.key) needed ++ graph.${name}.providers.opened);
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
        wheelCycleLibs = map (other: "${outsideItsCycle other}/lib") cycle;
      }
    );

  outsideItsCycle =
    name:
    (withHooks name graph.${name}.providers.outsideCycle [ ]).overrideAttrs {
      wheelRepairAllowMissing = [ "*" ];
      dontPythonVerifyImports = true;
    };
in
lib.mapAttrs (
  name: package:
  if isWheel package then withHooks name graph.${name}.providers.required graph.${name}.providers.inCycle else package
) prev
// {
  mkVirtualEnv =
    name: spec:
    let
      members = final.resolveVirtualEnv spec;
      inGraph = lib.filter (package: graph ? ${package.pname or ""}) members;
      nodes = map (package: graph.${package.pname}) inGraph;
      # The workspace's own packages are among those that are no wheels. They are not imported here.
      built = map (package: graph.${package.pname}) (lib.filter (package: !isWheel package) inGraph);
      environment = builder.onDemandFor (map (node: node.facts) nodes) // {
        route = "uv2nix";
        packages = map (package: {
          name = package.pname or package.name;
          path = "${package}";
        }) members;
        requires = lib.listToAttrs (map (node: lib.nameValuePair node.name node.requires) nodes);
        named = lib.attrNames spec;
        own = lib.filter (name: spec ? ${name}) (map (node: node.name) built);
        # The user's overlay may set it, before or after ours.
        unchecked = final.unchecked or [ ];
      };
      description = pkgs.writeText "environment.json" (builtins.toJSON { inherit environment; });
    in
    (prev.mkVirtualEnv name spec).overrideAttrs {
      doInstallCheck = true;
      installCheckPhase = builder.environmentSteps [ "link" "verify" ] description;
    };
}
