# buildPythonPackage's attributes for one package of lib/graph.nix, apart from its dependencies.
{
  lib,
  recogniseLicenses,
  wheelSettings,
}:
let
  licensesNamed = map (name: lib.licenses.${name});

  licensesOf =
    package:
    let
      inherit (package) facts;
      declared = recogniseLicenses package;
      # A wheel may say just "BSD". The facts then know which one it is.
      isVague = lib.any (license: !license ? spdxId) declared;
      main = if declared == [ ] || (isVague && facts.license != [ ]) then licensesNamed facts.license else declared;
      # A licence that we can't recognise counts as unfree. A wheel that states none gets no `meta.license`.
      isUnknown = main == [ ] && (package.license != null || package.license_hints != [ ]);
    in
    if package.isLocal then
      [ ] # So that nixpkgs never refuses the user's own code as unfree.
    else
      lib.unique (main ++ lib.optional isUnknown lib.licenses.unfree ++ licensesNamed facts.alsoLicenses);

  metaFromFacts =
    package:
    let
      keys = [
        "changelog"
        "description"
        "homepage"
        "mainProgram"
      ];
      publicVersion = lib.head (builtins.split "[+]" package.version);
    in
    lib.mapAttrs (_: lib.replaceStrings [ "@version@" ] [ publicVersion ]) (
      lib.filterAttrs (key: _: lib.elem key keys) package.facts
    );
in
systems: route: src: package:
let
  inherit (package) facts name;
  licenses = licensesOf package;
in
wheelSettings route package
// {
  pname = name;
  inherit src;
  inherit (package) version;
  # This turns nixpkgs' wheel hooks off. They copy the wheel into a second output, and compile bytecode
  # twice on one core.
  pyproject = false;
  __structuredAttrs = true; # `edits` and `addFiles` hold attribute sets.
  edits = [ ];

  passthru = {
    inherit facts;
    # The presence of this attribute marks a pinned wheel. Its value says whether the facts state the wheel's
    # licence, in which case our docs do too. lib.allowUnfreePredicate allows only wheels where it is true.
    isWheelmoorWheel = facts.license != [ ];
    declaredLicense = if package.license != null then package.license else toString package.license_hints;
  };

  meta = {
    description = if package.isBuilt then "${name}, built from its source" else "Upstream's ${name} wheel";
    platforms = systems;
    sourceProvenance = [ (if package.isPure then lib.sourceTypes.fromSource else lib.sourceTypes.binaryNativeCode) ];
  }
  // lib.optionalAttrs (licenses != [ ]) {
    license = if lib.length licenses == 1 then lib.head licenses else licenses;
  }
  // metaFromFacts package;
}
