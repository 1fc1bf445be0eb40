# buildPythonPackage's attributes for one wheel of graph.nix, less its dependencies.
#
# `pyproject = false` turns the stock wheel hooks off. They copy the wheel into a second output,
# and compile bytecode twice on one core.
{
  lib,
  recogniseLicenses,
  wheelSettings,
}:
let
  named = map (name: lib.licenses.${name});

  # What the facts say of a release for `meta`, its licences aside.
  described =
    facts: version:
    lib.mapAttrs (_: lib.replaceStrings [ "@version@" ] [ (lib.head (builtins.split "[+]" version)) ]) (
      lib.filterAttrs (key: _: lib.elem key [ "changelog" "description" "homepage" "mainProgram" ]) facts
    );
in
systems: route: src: wheel:
let
  inherit (wheel) facts;
  declared = recogniseLicenses wheel;
  # "BSD" says less than the facts do.
  isVague = lib.any (license: !license ? spdxId) declared;
  main = if declared == [ ] || (isVague && facts.license != [ ]) then named facts.license else declared;
  # Terms that we do not know count as unfree. Silence does not: it is passed on as silence.
  isUnknown = main == [ ] && (wheel.license != null || wheel.license_hints != [ ]);
  # Packages in the user's own folder are exempt from the unfree-licence check.
  licenses = lib.optionals (!wheel.isLocal) (
    lib.unique (main ++ lib.optional isUnknown lib.licenses.unfree ++ named facts.alsoLicenses)
  );
in
wheelSettings route wheel
// {
  pname = wheel.name;
  inherit src;
  inherit (wheel) version;
  pyproject = false;
  __structuredAttrs = true; # `edits` and `addFiles` are no strings.
  edits = [ ];

  passthru = {
    inherit facts;
    # lib.allowUnfreePredicate allows it if the facts, and so the docs, state its licence.
    isWheelmoorWheel = facts.license != [ ];
    declaredLicense = if wheel.license != null then wheel.license else toString wheel.license_hints;
  };

  meta = {
    description = if wheel.isBuilt then "${wheel.name}, built from its source" else "Upstream's ${wheel.name} wheel";
    ${if licenses == [ ] then null else "license"} = if lib.length licenses == 1 then lib.head licenses else licenses;
    platforms = systems;
    sourceProvenance = [ lib.sourceTypes.${if wheel.isPure then "fromSource" else "binaryNativeCode"} ];
  }
  // described facts wheel.version;
}
