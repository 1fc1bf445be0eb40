# The flake's checks. full.nix holds those that take longer.
{
  self,
  nixpkgs,
  pkgs,
}:
pkgs.lib.mergeAttrsList (
  map (file: import file { inherit pkgs; }) [
    ./driver.nix
    ./paddle.nix
    ./python-hooks.nix
    ./repair-hook.nix
    ./tensordict-source.nix
    ./torch.nix
  ]
)
// import ./evaluation.nix { inherit self nixpkgs pkgs; }
// import ./released.nix { inherit self pkgs; }
