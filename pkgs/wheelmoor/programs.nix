# For one Python set: the wheelmoor command, and the uv and the Pythons whose venvs repair themselves.
{
  pythonPackages,
  builder,
  driverLink,
  uv, # Upstream's uv, from ../uv/package.nix.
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
  # The hook is the program that repairs a venv. The full command depends on our uv, which depends on the hook. To avoid
  # that cycle, the hook comes from a build of the command without our uv.
  hook = "${commandWith null}/libexec/wheelmoor-venv-hook";
  pythonWith = import ./python.nix { inherit hook pkgs; };
  repairingPython = pythonWith { withTkinter = true; };
  uvWith = import ./uv.nix {
    inherit hook pkgs;
    realUv = uv;
  };
  pythonsBesides = python: lib.filter (other: other.libPrefix != python.libPrefix) (import ./pythons.nix pkgs);

  # A uv that prefers `python`, and can use nixpkgs' other Pythons too.
  uvFor =
    python: arguments:
    uvWith (arguments // { pythons = map repairingPython ([ python ] ++ pythonsBesides python); });

  # This is `uvFor` for a project's shell, which Nix evaluates again after each edit. The other Pythons lack tkinter
  # there, since Nix would have to evaluate a package set for each.
  shellUvFor =
    python:
    uvWith {
      pythons = [ (repairingPython python) ] ++ map (pythonWith { withTkinter = false; }) (pythonsBesides python);
    };

  command = commandWith "${uvWith { pythons = [ (repairingPython pythonPackages.python) ]; }}/bin/uv";
}
