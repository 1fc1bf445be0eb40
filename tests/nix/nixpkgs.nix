# The package set of the checks that are not the flake's.
nixpkgs:
let
  wheelmoor = import ../../pkgs;
in
import nixpkgs {
  system = "x86_64-linux";
  overlays = [ wheelmoor.overlays.default ];
  config = { inherit (wheelmoor.lib) allowUnfreePredicate; };
}
