# PyTorch and tensordict at work, in the sandbox.
{ self, pkgs }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; })
    aboutClosure
    inBothWays
    loadAlone
    sandboxed
    workload
    ;

  torch = pkgs.python313.pkgs.pytorch-bin;
  env = pkgs.python313.withPackages (_: [ torch ]);
in
{
  torch-first-use = inBothWays "torch-first-use" torch "torch_first_use.py" "2.16.0 cudnn nvrtc";
  torch-cuda-bindings = inBothWays "torch-cuda-bindings" torch "cuda_bindings.py" "";
  torch-libraries-load-alone = loadAlone "torch-libraries" ([ torch ] ++ lib.attrValues torch.wheels);

  inherit (pkgs.python313.pkgs) tensordict;
  training = sandboxed "training" "bare ${self.apps.x86_64-linux.try.program}";

  torch-finds-a-named-driver = import ./driver.nix { inherit pkgs; } "named" "torch" torch;
  gpu-check-arithmetic = sandboxed "gpu-check-arithmetic" ''
    bare ${env.interpreter} ${../workloads/gpu_check_on_cpu.py} ${../../pkgs/apps/gpu_check.py}
  '';

  torchrun = sandboxed "torchrun" ''
    for prefix in ${env} ${torch}; do
      bare GLOO_SOCKET_IFNAME=lo $prefix/bin/torchrun --nproc-per-node 2 \
        --master-addr 127.0.0.1 --master-port 29517 ${workload "torch_all_reduce.py"}
      [[ $(cat rank-0 rank-1) == 33 ]]
      rm rank-0 rank-1
    done
  '';

  torch-data-loader = sandboxed "torch-data-loader" ''
    for strategy in file_descriptor file_system; do
      bare ${env.interpreter} ${workload "torch_data_loader.py"} $strategy
    done
  '';

  torch-closure = aboutClosure "torch-closure" torch ''
    holds -nvidia-cudnn
    lacks '\.whl$|-dist$|wheelmoor|patchelf|pyelftools|installer|(wheel-repair|verify-imports)-hook$'
    lacks 'nvidia-x11|nvcc|nvvm'
  '';
}
