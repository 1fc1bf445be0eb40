{
  description = "A project that uses PyTorch";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.11";

    # Replace this with where you keep wheelmoor, such as "git+file:///path/to/wheelmoor".
    wheelmoor.url = "flake:wheelmoor";
    wheelmoor.inputs.nixpkgs.follows = "nixpkgs";
  };

  outputs =
    { nixpkgs, wheelmoor, ... }:
    let
      forEachSystem =
        output:
        nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ] (
          system:
          output (
            import nixpkgs {
              inherit system;
              overlays = [ wheelmoor.overlays.default ];
              config.allowUnfreePredicate = wheelmoor.lib.allowUnfreePredicate;
            }
          )
        );

      pythonFor = pkgs: import ./python.nix { inherit pkgs wheelmoor; };
    in
    {
      packages = forEachSystem (pkgs: {
        default = pythonFor pkgs;
      });
      apps = builtins.mapAttrs (_: apps: { inherit (apps) pin; }) wheelmoor.apps;
      devShells = forEachSystem (pkgs: {
        default = pkgs.mkShell { packages = [ (pythonFor pkgs) ]; };
      });
    };
}
