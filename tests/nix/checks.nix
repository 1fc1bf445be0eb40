# The flake's checks, by what they cost. They hold on any supported nixpkgs, and import no other.
{ self, pkgs }:
let
  from = files: pkgs.lib.mergeAttrsList (map (file: import file { inherit self pkgs; }) files);
in
{
  # Evaluation, and builds of made-up packages.
  tiny = from [
    ./builder.nix
    ./evaluation.nix
    ./graph.nix
    ./nixpkgs-rules.nix
    ./overrides.nix
    ./python-hooks.nix
    ./released.nix
    ./repair-hook.nix
    ./repairing-python.nix
    ./uv2nix.nix
  ];

  # pytorch-bin, tensordict and CPU Paddle at work.
  first = from [
    ./paddle.nix
    ./torch.nix
  ];

  # The other packages, and whatever compiles.
  rest = from [
    ./compiling.nix
    ./paddle-gpu.nix
    ./tensordict-source.nix
    ./together.nix
  ];
}
