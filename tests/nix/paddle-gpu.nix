# PaddlePaddle for GPUs, in the sandbox. No check here needs a GPU.
{ self, pkgs }:
let
  inherit (import ./support.nix { inherit pkgs; }) envWith inBothWays loadAlone sandboxed;
  inherit (pkgs) lib;
  gpu = self.packages.x86_64-linux.paddlepaddle-gpu;
in
{
  paddle-gpu-first-use = import ./paddle-first-use.nix { inherit pkgs; } gpu;
  paddle-finds-a-named-driver = import ./driver.nix { inherit pkgs; } "named" "paddle" gpu;
  paddle-gpu-opens-cuda = inBothWays "paddle-gpu-opens-cuda" gpu "paddle_cuda_loader.py" "";
  paddle-gpu-libraries-load-alone = loadAlone "cu11-libraries" (lib.attrValues gpu.wheels);

  paddle-gpu-wheels-share-an-environment = sandboxed "cu11-environment" ''
    bare ${envWith ([ gpu ] ++ lib.attrValues gpu.wheels)} -c 'import nvidia.cudnn, nvidia.nccl'
  '';
}
