# The real packages find a made-up driver. No check here needs a GPU.
{ self, pkgs }:
let
  inherit (import ./support.nix { inherit pkgs; }) envWith sandboxed workloadWith;

  script = workloadWith [ "made_up_driver.c" "made_up_hosts.py" ] "driver_layouts.py";
  layouts =
    module: package:
    pkgs.runCommandCC "${module}-finds-the-driver" { } ''
      HOME=$PWD ${envWith [ package ]} ${script} ${module}
      touch $out
    '';

  torch = pkgs.python313.pkgs.pytorch-bin;
in
{
  torch-finds-the-driver = layouts "torch" torch;
  paddle-finds-the-driver = layouts "paddle" self.packages.x86_64-linux.paddlepaddle-gpu;

  gpu-check-arithmetic = sandboxed "gpu-check-arithmetic" ''
    bare ${envWith [ torch ]} ${../workloads/gpu_check_on_cpu.py} ${../../pkgs/apps/gpu_check.py}
  '';
}
