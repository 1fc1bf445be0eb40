# The flake's checks. full.nix holds those that take longer.
{
  self,
  nixpkgs,
  pkgs,
}:
pkgs.lib.mergeAttrsList (
  map (file: import file { inherit pkgs; }) [
    ./builder.nix
    ./compiling.nix
    ./python-hooks.nix
    ./repair-hook.nix
    ./tensordict-source.nix
    ./torch.nix
  ]
)
// import ./driver.nix { inherit self pkgs; }
// import ./evaluation.nix { inherit self nixpkgs pkgs; }
// import ./overrides.nix { inherit self nixpkgs pkgs; }
// import ./paddle.nix { inherit self pkgs; }
// import ./released.nix { inherit self pkgs; }
// import ./uv2nix.nix { inherit self pkgs; }
