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
  inherit (names) projectOf;
in
{
  scope, # From wheel/set.nix.
  names ? lib.attrNames scope.wheels,
  own ? [ ], # The user's own packages, whether or not they are among `names`.
  extraPackages ? [ ],
  steps ? [ ], # Those of steps.nix to take after the merge.
  description ? { }, # What they need to know.
  pinReport ? null, # From pin/stale.nix.
}:
let
  # Of two files at one path, the first package's wins. A package requires more than any of those
  # that it requires, so the dependant comes first.
  size = name: lib.length scope.graph.${name}.closure;
  dependantsFirst = lib.sort (a: b: size a > size b);
  pinned = lib.filter (name: scope.wheels.${name} != null) (
    dependantsFirst (lib.filter (name: isPinned ? ${name}) own) ++ dependantsFirst (lib.subtractLists own names)
  );
  isPinned = lib.genAttrs names (_: true);

  # What the pin holds comes from the pin, also where a package of the set would bring its own.
  fromPythonSet = lib.filter (package: !package ? pinMember) (scope.take names) ++ scope.fromOutside names;
  others = lib.filter (module: module ? pythonModule && !isPinned ? ${projectOf module}) (
    pythonPackages.requiredPythonModules (fromPythonSet ++ extraPackages)
  );

  entry = name: package: {
    inherit name;
    path = "${package}";
  };
in
pkgs.stdenv.mkDerivation (final: {
  name = "${python.name}-env";

  # As JSON, since Linux allows a variable only 128 KiB.
  __structuredAttrs = true;
  environment = description // {
    inherit own;
    packages = map (name: entry name scope.wheels.${name}) pinned ++ map (module: entry (projectOf module) module) others;
    from_python_set = map projectOf fromPythonSet;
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
