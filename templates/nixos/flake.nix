{
  description = "A NixOS machine with PyTorch";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.11";

    # Replace this with where you keep wheelmoor, such as "git+file:///path/to/wheelmoor".
    wheelmoor.url = "flake:wheelmoor";
    wheelmoor.inputs.nixpkgs.follows = "nixpkgs";
  };

  outputs =
    { nixpkgs, wheelmoor, ... }:
    {
      nixosConfigurations.workstation = nixpkgs.lib.nixosSystem {
        specialArgs = { inherit wheelmoor; };
        modules = [
          ./pytorch.nix
          # Add this machine's own configuration, which has its file systems and boot loader:
          # ./configuration.nix
          { nixpkgs.hostPlatform = "x86_64-linux"; }
        ];
      };
    };
}
