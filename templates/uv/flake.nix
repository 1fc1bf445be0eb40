{
  description = "A project that uses uv or pip";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-26.05";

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
          pkgs = import nixpkgs { inherit system; };
        in
        {
          default = shells.uv.override {
            python = pkgs.python313;
            # Whatever `wheelmoor venv` says is missing, such as pkgs.ffmpeg-headless.
            libraries = [ ];
          };
        }
      ) wheelmoor.devShells;
    };
}
