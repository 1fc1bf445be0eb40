# PyTorch at work, in the sandbox.
{ pkgs }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; })
    aboutClosure
    failsWith
    inBothWays
    loadAlone
    sandboxed
    workload
    ;

  torch = pkgs.python313.pkgs.pytorch-bin;
  env = pkgs.python313.withPackages (_: [ torch ]);
  run = name: file: sandboxed name "bare ${env.interpreter} ${workload file}";
in
{
  torch-first-use = inBothWays "torch-first-use" torch "torch_first_use.py" "2.16.0 cudnn nvrtc";
  torch-cuda-bindings = inBothWays "torch-cuda-bindings" torch "cuda_bindings.py" "";
  torch-libraries-load-alone = loadAlone "torch-libraries" ([ torch ] ++ lib.attrValues torch.wheels);

  torch-fails-without-repair =
    failsWith "torch-fails-without-repair" "cannot open shared object file"
      (torch.overrideAttrs { dontWheelRepair = true; });

  torch-compile = run "torch-compile" "torch_compile.py";
  torch-extension = run "torch-extension" "torch_extension.py";
  torch-own-compiler = run "torch-own-compiler" "torch_own_compiler.py";

  triton-ahead-of-time = sandboxed "triton-ahead-of-time" ''
    bare ${env.interpreter} ${workload "triton_ahead_of_time.py"} ${pkgs.stdenv.cc}/bin/cc
  '';

  torchrun = sandboxed "torchrun" ''
    bare GLOO_SOCKET_IFNAME=lo ${env}/bin/torchrun --nproc-per-node 2 \
      --master-addr 127.0.0.1 --master-port 29517 ${workload "torch_all_reduce.py"}
    [[ $(cat rank-0 rank-1) == 33 ]]
  '';

  torchaudio-files = inBothWays "torchaudio-files" pkgs.python313.pkgs.torchaudio-wheel "torchaudio_files.py" "";

  torch-data-loader = sandboxed "torch-data-loader" ''
    for strategy in file_descriptor file_system; do
      bare ${env.interpreter} ${workload "torch_data_loader.py"} $strategy
    done
  '';

  torch-closure = aboutClosure "torch-closure" torch ''
    holds -nvidia-cudnn
    lacks '\.whl$|-dist$|wheelmoor|patchelf|pyelftools|installer|(wheel-repair|verify-imports)-hook$|nvidia-x11|nvcc|nvvm'
  '';
}
