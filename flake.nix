{
  description = "Upstream's PyTorch, tensordict and PaddlePaddle wheels, repaired and proven under Nix";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      wheelmoor = import ./pkgs;

      pkgsFor = lib.genAttrs [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ] (
        system:
        import nixpkgs {
          inherit system;
          overlays = [ wheelmoor.overlays.default ];
          config = { inherit (wheelmoor.lib) allowUnfreePredicate; };
        }
      );
      perSystem = output: lib.mapAttrs (_: pkgs: (import ./pkgs/outputs.nix pkgs).${output}) pkgsFor;
    in
    {
      inherit (wheelmoor) lib nixosModules overlays;

      packages = perSystem "packages";
      legacyPackages = perSystem "legacyPackages";
      apps = perSystem "apps";
      devShells = perSystem "devShells";

      # The checks have been run on these systems only.
      checks.x86_64-linux = lib.mergeAttrsList (
        lib.attrValues (
          import ./tests/nix/checks.nix {
            inherit self;
            pkgs = pkgsFor.x86_64-linux;
          }
        )
      );
      checks.aarch64-linux = import ./tests/nix/arm.nix { pkgs = pkgsFor.aarch64-linux; };

      templates = import ./templates;
    };
}
