{
  description = "A project that uses uv or pip";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.11";

    # Replace this with where you keep wheelmoor, such as "git+file:///path/to/wheelmoor".
    wheelmoor.url = "flake:wheelmoor";
    wheelmoor.inputs.nixpkgs.follows = "nixpkgs";
  };

  outputs =
    { nixpkgs, wheelmoor, ... }:
    {
      devShells = builtins.mapAttrs (
        system: shells:
        let
          pkgs = import nixpkgs {
            inherit system;
            overlays = [ wheelmoor.overlays.default ];
            config.allowUnfreePredicate = wheelmoor.lib.allowUnfreePredicate;
          };
        in
        {
          default = shells.uv.override (import ./options.nix { inherit pkgs; });
        }
      ) wheelmoor.devShells;
    };
}
