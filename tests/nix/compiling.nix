# C++ and CUDA code against our packages, in the sandbox. No check here needs a GPU.
{ pkgs, ... }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; })
    allHold
    envWith
    refusedWith
    sandboxed
    workload
    ;
  ps = pkgs.python313.pkgs;
  torch = ps.pytorch-bin;

  # The toolkit, as if stdenv had a GCC that nvcc refuses. `more` adds to `pkgs`.
  toolkitWithNewerGcc =
    more:
    import ../../pkgs/pytorch-bin/cuda-toolkit.nix {
      inherit lib torch;
      attribute = "pytorch-bin";
      builder = {
        factsFor = import ../../pkgs/builder/lib/facts.nix { inherit lib; } ../../pkgs/facts;
        refuse = _: refusal: {
          inherit refusal;
          drvPath = throw refusal;
        };
      };
      pkgs =
        removeAttrs pkgs [ "gcc15" ]
        // {
          stdenv.cc = {
            isGNU = true;
            version = "16.2.0";
          };
        }
        // more;
    };
  fitting = pkgs.stdenv.cc.overrideAttrs { name = "gcc-that-fits"; };
  run = name: file: sandboxed name "bare ${envWith [ torch ]} ${workload file}";
in
{
  torch-compile = run "torch-compile" "torch_compile.py";
  torch-extension = run "torch-extension" "torch_extension.py";
  torch-own-compiler = run "torch-own-compiler" "torch_own_compiler.py";

  triton-ahead-of-time = sandboxed "triton-ahead-of-time" ''
    bare ${envWith [ torch ]} ${workload "triton_ahead_of_time.py"} ${pkgs.stdenv.cc}/bin/cc
  '';

  paddle-custom-operator = sandboxed "paddle-custom-operator" ''
    bare ${envWith [ ps.paddlepaddle ]} ${workload "paddle_custom_op.py"}
  '';

  cuda-extension = pkgs.runCommandCC "cuda-extension" { nativeBuildInputs = [ torch.cudaToolkit ]; } ''
    HOME=$PWD ${envWith [ torch ]} ${workload "cuda_extension.py"} ${../../pkgs/apps/gpu_check.py}
    touch $out
  '';

  find-package-torch = import ./cmake-program.nix { inherit pkgs; } torch;

  nvrtc-headers = sandboxed "nvrtc-headers" ''
    bare ${envWith [ torch ]} ${workload "nvrtc_headers.py"}
    bare PYTHONPATH=${ps.makePythonPath [ torch ]} ${ps.python.interpreter} ${workload "nvrtc_headers.py"}
  '';

  toolkit-settings =
    let
      given =
        attrs: toolkit: test:
        pkgs.runCommandCC "toolkit-setting" (
          attrs // { nativeBuildInputs = [ toolkit ]; }
        ) "${test} && touch $out";
      own = {
        CUDA_HOME = "/mine";
        TORCH_CUDA_ARCH_LIST = "8.9";
      };
      ownWins = "[[ $CUDA_HOME:$CUDACXX:$TORCH_CUDA_ARCH_LIST == /mine:/mine/bin/nvcc:8.9 ]]";
    in
    sandboxed "toolkit-settings" ''
      cat ${given own torch.cudaToolkit ownWins}
      cat ${given { } (toolkitWithNewerGcc { gcc15 = fitting; }) "[[ $CC == ${fitting}/bin/gcc ]]"}
    '';

  evaluate-toolkits = allHold "toolkits" {
    "torch's own CUDA version" = lib.hasPrefix "13.2." torch.cudaToolkit.version;
    "a release with no nvcc" =
      refusedWith [ "CUDA 13" "CUDA_HOME" ]
        (pkgs.python312.pkgs.pytorch-bin.override { version = "2.4.1"; }).cudaToolkit;
    "the CPU build" = refusedWith [ "cxxdev" ] ps.pytorch-bin-cpu.cudaToolkit;
    "no compiler that fits" = refusedWith [ "GCC 15 or older" ] (toolkitWithNewerGcc { });
  };
}
