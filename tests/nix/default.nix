# Every group of checks, for `tests/bootstrap/nix build --file tests/nix GROUP`.
let
  nixpkgs = builtins.getFlake (toString <nixpkgs>);
  self = (import ../../flake.nix).outputs { inherit self nixpkgs; };
  pkgs = import ./nixpkgs.nix nixpkgs;
in
import ./checks.nix { inherit self pkgs; }
// {
  # The groups below are not among the flake's checks. This one imports the package set many times.
  configurations = import ./configurations.nix { inherit self nixpkgs pkgs; };
  # This one needs namespaces inside the sandbox.
  layouts = import ./driver-layouts.nix { inherit self pkgs; };
  # tests/flake/test_routes.py compares these builds with a venv.
  routes = import ./routes.nix { inherit self pkgs; };
  # This one needs what only the stand-in has, such as Python 3.10.
  releases = import ./releases.nix { inherit pkgs; };
}
