# A venv with some packages of a wheel set, and with what those take from the Python set.
{
  lib,
  pkgs,
  names,
  python,
  pythonPackages,
  environmentSteps,
}:
let
  inherit (names) nameOf;
in
{
  wheelSet, # From wheel/set.nix.
  names ? lib.attrNames wheelSet.wheels,
  own ? [ ], # The user's own packages, whether or not they are among `names`.
  extraPackages ? [ ],
  steps ? [ ], # The steps to run after the merge: see steps.nix.
  description ? { }, # What those steps need to know.
  pinReport ? null, # From pin/stale.nix.
}:
let
  # If two packages have a file at the same path, the earlier package wins. The user's own packages come first, and
  # a dependant comes before its requirements. A dependant has the larger closure, so sorting by closure size gives
  # that order.
  closureSize = name: lib.length wheelSet.graph.${name}.closure;
  dependantsFirst = lib.sort (a: b: closureSize a > closureSize b);
  pinned = lib.filter (name: wheelSet.wheels.${name} != null) (
    dependantsFirst (lib.filter (name: isPinned ? ${name}) own) ++ dependantsFirst (lib.subtractLists own names)
  );
  isPinned = lib.genAttrs names (_: true);

  # The packages that come from the Python set. They include any pinned package whose wheel `overrides` has
  # replaced.
  fromPythonSet =
    lib.filter (drv: !drv ? isFromPin) (wheelSet.derivationsOf names) ++ wheelSet.dependenciesFromSet names;
  # `fromPythonSet`, `extraPackages` and their transitive requirements. Any package whose name is in `names` is left
  # out, so that the pinned one is used.
  others = lib.filter (module: module ? pythonModule && !isPinned ? ${nameOf module}) (
    pythonPackages.requiredPythonModules (fromPythonSet ++ extraPackages)
  );

  entry = name: drv: {
    inherit name;
    path = "${drv}";
  };
in
pkgs.stdenv.mkDerivation (final: {
  name = "${python.name}-env";

  # This passes `environment` in a JSON file, since Linux allows a variable only 128 KiB.
  __structuredAttrs = true;
  environment = description // {
    inherit own;
    packages =
      map (name: entry name wheelSet.wheels.${name}) pinned ++ map (module: entry (nameOf module) module) others;
    from_python_set = map nameOf fromPythonSet;
    base_python = python.interpreter;
  };

  buildCommand =
    lib.optionalString (pinReport != null) ''
      if [[ -s ${pinReport} ]]; then
        echo "error: $(<${pinReport})" >&2
        exit 1
      fi
    ''
    + ''
      mkdir -p $out/bin
      $CC -Os -s ${./launcher.c} -o $out/bin/python \
        -DBASE_PYTHON='"${python.interpreter}"' -DENVIRONMENT_PYTHON="\"$out/bin/python\""
      ln -s python $out/bin/python3
      ln -s python $out/bin/${python.executable}
      ${environmentSteps ([ "merge" ] ++ steps) "$NIX_ATTRS_JSON_FILE"}
    '';

  passthru = {
    inherit python;
    inherit (python) executable libPrefix sitePackages;
    interpreter = "${final.finalPackage}/bin/${python.executable}";
  };
  meta = {
    description = "A Python virtual environment";
    mainProgram = python.executable;
  };
})
