# An interpreter with some members of a scope, and what they take from the Python set.
{
  lib,
  names,
  pythonPackages,
}@given:
{
  scope,
  names ? lib.attrNames scope.wheels,
  extraPackages ? [ ],
  makeWrapperArgs ? [ ],
  # Given the names of the packages that come from the Python set, the result of finish.nix.
  finish ? _: { script = ""; },
}:
let
  inherit (pythonPackages) python;
  inherit (given.names) projectOf;
  # Of two files at one path the first wins. As with pip, a wheel wins over those that it requires.
  size = name: lib.length scope.graph.${name}.closure;
  members = scope.take (lib.sort (a: b: size a > size b) names);
  isMember = lib.genAttrs names (_: true);

  # What the pin holds comes from the pin, also where a package of the set would bring its own.
  fromPythonSet = lib.filter (member: !member ? pinMember) members ++ scope.fromOutside names;
  others = lib.filter (module: !isMember ? ${projectOf module}) (
    pythonPackages.requiredPythonModules (fromPythonSet ++ extraPackages)
  );
  packages = members ++ others;

  finishing = finish (map projectOf fromPythonSet);
  environment = python.buildEnv.override {
    inherit makeWrapperArgs;
    extraLibs = map (module: module // { requiredPythonModules = [ ]; }) packages;
    ignoreCollisions = true; # As with pip, wheels may overlap.
    postBuild = "source ${./link-logs.sh}\n" + finishing.script;
  };
in
environment.overrideAttrs (
  final: old: {
    mergedPackages = packages; # For link-logs.sh.

    # buildEnv assumes that making links is quicker than asking a cache. Ours also imports everything.
    allowSubstitutes = true;
    preferLocalBuild = false;

    # buildEnv's own `interpreter` would name the environment as it was before any override.
    passthru = old.passthru // {
      descriptionFile = finishing.description or null;
      tkinter = finishing.tkinter or null; # The one that it may link.
      interpreter = "${final.finalPackage}/bin/${python.executable}";
    };
  }
)
