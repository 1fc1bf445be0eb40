# buildPinnedEnv: an interpreter with everything in a pin.
{
  lib,
  pythonPackages,
  read,
  scopeOf,
  explainUnfree,
  verifyMerged,
}:
{
  pins,
  overrides ? _: _: { },
  # Packages of the Python set: a list, or a function from the set to one.
  extraPackages ? [ ],
  withCompiler ? true,
  fetchArgs ? { },
}:
let
  inherit (import ./names.nix { inherit lib; }) projectOf;
  inherit (pythonPackages) python;

  pin = read {
    file = pins;
    command = "wheelmoor pin -r FILE";
  };
  scope = scopeOf {
    inherit fetchArgs overrides pin withCompiler;
    standalone = false;
  };
  members = scope.take (lib.attrNames scope.wheels);

  # What the pin holds comes from the pin, also where a package of the set would bring its own.
  foreign = lib.filter (member: !member ? pinMember) members;
  others = lib.filter (module: !scope.wheels ? ${projectOf module}) (
    pythonPackages.requiredPythonModules (foreign ++ scope.fromOutside ++ lib.toFunction extraPackages pythonPackages)
  );

  environment = python.buildEnv.override {
    extraLibs = map (module: module // { requiredPythonModules = [ ]; }) (members ++ others);
    # As with pip, wheels may overlap. The imports below are made in the merged tree.
    ignoreCollisions = true;
    postBuild = verifyMerged {
      inherit members;
      unsettled = map projectOf (foreign ++ scope.fromOutside);
    };
  };

  refusal = lib.findFirst (problem: problem != null) null [
    pin.problem
    scope.problem
    (explainUnfree pin.label members)
  ];
  checked = lib.throwIf (refusal != null) refusal;
in
lib.extendDerivation (checked true) {
  inherit refusal;
  interpreter = checked environment.interpreter;
  wheels = lib.throwIf (pin.problem != null) pin.problem scope.wheels;
} environment
