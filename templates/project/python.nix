{ pkgs, ... }:
pkgs.python313.withPackages (ps: [
  ps.pytorch-bin
  ps.tensordict
  ps.torchvision-wheel
])
