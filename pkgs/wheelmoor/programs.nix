# The wheelmoor command, and the uv and the Pythons whose venvs need no command, for one Python set.
{
  pythonPackages,
  builder,
  driverLink,
  uv, # The real one.
}:
let
  inherit (pythonPackages) callPackage lib pkgs;

  commandWith =
    plainUv:
    callPackage ./command.nix {
      inherit plainUv uv;
      venvSettings = import ./venv-settings.nix { inherit builder driverLink; };
    };
in
rec {
  hook = "${commandWith null}/libexec/wheelmoor-venv-hook";
  pythonWith = import ./python.nix { inherit hook pkgs; };
  repairingPython = pythonWith { withTkinter = true; };
  uvWith = import ./uv.nix {
    inherit hook pkgs;
    realUv = uv;
  };
  pythonsBesides = python: lib.filter (other: other.libPrefix != python.libPrefix) (import ./pythons.nix pkgs);

  # It prefers this Python, and has nixpkgs' others.
  uvFor =
    python: arguments:
    uvWith (arguments // { pythons = map repairingPython ([ python ] ++ pythonsBesides python); });

  # For a project's shell, which Nix evaluates after each edit. tkinter would add a Python set for each.
  quickUvFor =
    python:
    uvWith {
      pythons = [ (repairingPython python) ] ++ map (pythonWith { withTkinter = false; }) (pythonsBesides python);
    };

  command = commandWith "${uvWith { pythons = [ (repairingPython pythonPackages.python) ]; }}/bin/uv";
}
