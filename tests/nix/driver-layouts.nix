# The real packages on made-up hosts. These fail where the kernel refuses a namespace.
{ self, pkgs }:
builtins.mapAttrs (import ./driver.nix { inherit pkgs; } "hosts") {
  torch = self.packages.x86_64-linux.pytorch-bin;
  paddle = self.packages.x86_64-linux.paddlepaddle-gpu;
}
