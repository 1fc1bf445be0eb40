# PaddlePaddle at work, in the sandbox.
{ self, pkgs }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; })
    envWith
    inBothWays
    loadAlone
    sandboxed
    workload
    ;

  cpu = pkgs.python313.pkgs.paddlepaddle;
  gpu = self.packages.x86_64-linux.paddlepaddle-gpu;
  firstUse = import ./paddle-first-use.nix { inherit pkgs; };
in
{
  paddle-first-use = firstUse cpu;
  paddle-gpu-first-use = firstUse gpu;
  paddle-gpu-opens-cuda = inBothWays "paddle-gpu-opens-cuda" gpu "paddle_cuda_loader.py" "";
  paddle-gpu-libraries-load-alone = loadAlone "cu11-libraries" (lib.attrValues gpu.wheels);

  paddle-gpu-wheels-share-an-environment = sandboxed "cu11-environment" ''
    bare ${envWith ([ gpu ] ++ lib.attrValues gpu.wheels)} -c 'import nvidia.cudnn, nvidia.nccl'
  '';

  paddle-custom-operator = sandboxed "paddle-custom-operator" ''
    bare ${envWith [ cpu ]} ${workload "paddle_custom_op.py"}
  '';

  paddle-metadata = sandboxed "paddle-metadata" ''
    bare ${cpu.pythonModule.interpreter} -m venv pip
    bare PYTHONPATH=${cpu.pythonModule.pkgs.makePythonPath [ cpu ]} pip/bin/pip check
  '';

  beside-numpy-scipy-and-pillow =
    let
      ps = pkgs.python313.pkgs;
      beside = module: package: "bare ${envWith [ package ps.scipy ps.pillow ]} ${workload "beside_others.py"} ${module}";
    in
    sandboxed "beside-others" ''
      ${beside "paddle" cpu}
      ${beside "tensordict" ps.tensordict}
      ${beside "torchaudio" ps.torchaudio-wheel}
      ${beside "torchvision" ps.torchvision-wheel}
    '';

  frameworks-together =
    let
      python = envWith (
        with pkgs.python313.pkgs;
        [
          paddlepaddle
          pytorch-bin
          scipy
          tensordict
          torchvision-wheel
        ]
      );
    in
    sandboxed "frameworks-together" ''
      bare ${python} ${workload "together.py"} torch torchvision tensordict paddle scipy.linalg
      bare ${python} ${workload "together.py"} scipy.linalg paddle tensordict torchvision torch
    '';
}
