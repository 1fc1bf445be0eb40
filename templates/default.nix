let
  template = path: description: next: {
    inherit path description;
    welcomeText = ''
      In `flake.nix`, set `wheelmoor.url` to where this template came from. Then ${next}.
    '';
  };
in
rec {
  default = project;
  project = template ./project "A project whose development shell has PyTorch" "run `nix develop`";
  uv = template ./uv "A shell in which uv and pip work" "run `nix develop` and `uv add NAME`";
  nixos =
    template ./nixos "A NixOS configuration with PyTorch and NVIDIA's driver"
      "add your machine's `configuration.nix` to `modules`";
}
