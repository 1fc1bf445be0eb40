# The wheelmoor command, and the uv and the Pythons whose venvs need no command, for one Python set.
{
  pythonPackages,
  builder,
  driverLink,
  uv, # The real one.
}:
let
  inherit (pythonPackages) callPackage pkgs;

  commandWith =
    plainUv:
    callPackage ./command.nix {
      inherit plainUv uv;
      venvSettings = import ./venv-settings.nix { inherit builder driverLink; };
    };
in
rec {
  hook = "${commandWith null}/libexec/wheelmoor-venv-hook";
  repairingPython = import ./python.nix { inherit hook pkgs; };
  uvWith = import ./uv.nix {
    inherit hook pkgs repairingPython;
    realUv = uv;
  };
  command = commandWith "${uvWith { pythons = [ pythonPackages.python ]; }}/bin/uv";
}
