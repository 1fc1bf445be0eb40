# An interpreter with some members of a scope, and what they take from the Python set.
{ lib, pythonPackages }:
{
  scope,
  names ? lib.attrNames scope.wheels,
  extraPackages ? [ ],
  # Given the names of the packages that no resolver chose, further arguments for buildEnv.
  finish ? _: { },
}:
let
  inherit (import ./names.nix { inherit lib; }) projectOf;
  # Of two files at one path the first wins. As with pip, a wheel wins over those that it requires.
  size = name: lib.length scope.graph.${name}.closure;
  members = scope.take (lib.sort (a: b: size a > size b) names);
  isMember = lib.genAttrs names (_: true);

  # What the pin holds comes from the pin, also where a package of the set would bring its own.
  unsettled = lib.filter (member: !member ? pinMember) members ++ scope.fromOutside names;
  others = lib.filter (module: !isMember ? ${projectOf module}) (
    pythonPackages.requiredPythonModules (unsettled ++ extraPackages)
  );
in
pythonPackages.python.buildEnv.override (
  {
    extraLibs = map (module: module // { requiredPythonModules = [ ]; }) (members ++ others);
    ignoreCollisions = true; # As with pip, wheels may overlap.
  }
  // finish (map projectOf unsettled)
)
