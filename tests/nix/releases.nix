# The releases and variants that are not the flake's defaults.
{ pkgs }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; })
    aboutClosure
    envWith
    inBothWays
    loadAlone
    sandboxed
    workload
    ;
  paddleFirstUse = import ./paddle-first-use.nix { inherit pkgs; };

  torch1 = pkgs.python310.pkgs.pytorch-bin.override { version = "1.11.0"; };
  torch24 = pkgs.python312.pkgs.pytorch-bin.override { version = "2.4.1"; };
  ownPins = pkgs.python313.pkgs.pytorch-bin.override { pins = ./user-pins/torch-2.14.1.json; };
  cpu = pkgs.python311.pkgs.pytorch-bin-cpu;

  # As on NixOS 26.11, where the hooks run on Python 3.14 too.
  newest = (pkgs.extend (final: _: { python3 = final.python314; })).python3.pkgs;

  firstUse =
    torch: features:
    inBothWays "torch-${torch.version}-first-use" torch "torch_first_use.py"
      "${torch.version} ${features}";
  compiles =
    torch: files:
    sandboxed "torch-${torch.version}-compiles" (
      lib.concatMapStrings (file: "bare ${envWith [ torch ]} ${workload file}\n") files
    );
  everyTool = [
    "torch_compile.py"
    "torch_extension.py"
  ];
in
{
  torch-1_11 = firstUse torch1 "cudnn nvrtc";
  torch-1_11-extension = compiles torch1 [ "torch_extension.py" ];

  torch-2_4 = firstUse torch24 "cudnn nvrtc";
  torch-2_4-compiles = compiles torch24 everyTool;
  torch-2_4-libraries = loadAlone "torch-2.4-libraries" (lib.attrValues torch24.wheels);
  torch-2_4-tensordict = pkgs.python312.pkgs.tensordict.override {
    version = "0.5.0";
    torch = torch24;
  };

  torch-own-pins = firstUse ownPins "cudnn nvrtc";

  # These releases' bounds on sympy and setuptools exclude nixpkgs' versions.
  torch-2_6 = pkgs.python313.pkgs.pytorch-bin.override { pins = ./user-pins/torch-2.6.0.json; };
  torch-2_11 = pkgs.python313.pkgs.pytorch-bin.override { pins = ./user-pins/torch-2.11.0.json; };
  # The CUDA headers of this release are older than glibc 2.42, and must still compile with it.
  torch-2_11-toolkit = (pkgs.python313.pkgs.pytorch-bin.override { pins = ./user-pins/torch-2.11.0.json; }).cudaToolkit;

  torch-python314 = firstUse newest.pytorch-bin "cudnn nvrtc";
  torch-python314-family = sandboxed "family-on-python-3.14" ''
    bare ${envWith [ newest.tensordict ]} ${../../pkgs/apps/train.py}
    bare ${envWith [ newest.torchvision-wheel newest.pillow newest.scipy ]} ${workload "beside_others.py"} torchvision
  '';
  torch-python314-hooks =
    let
      checksIn =
        file:
        lib.attrValues (
          import file {
            inherit (newest) pkgs;
            ps = newest;
          }
        );
    in
    sandboxed "hooks-on-python-3.14" ''
      ls -d ${toString (checksIn ./python-hooks.nix ++ checksIn ./repair-hook.nix)}
    '';

  torch-cpu-cmake = import ./cmake-program.nix { inherit pkgs; } cpu;
  torch-cpu = firstUse cpu "";
  torch-cpu-compiles = compiles cpu everyTool;
  torch-cpu-closure = aboutClosure "torch-cpu-closure" cpu ''
    holds -gcc-wrapper
    lacks 'nvidia|cuda|triton'
    find $(<closure) -name 'libcu*.so*' ! -name 'libcurl*' ! -name 'libcurses*' -o -name 'libnv*.so*' \
      -o -path '*/torch/test' -o -path '*/torch/bin/test_*' | tee unwanted
    [[ ! -s unwanted && -x ${cpu}/${cpu.pythonModule.sitePackages}/torch/bin/torch_shm_manager ]]
  '';
  torch-without-compiler =
    aboutClosure "torch-without-compiler"
      (pkgs.python313.pkgs.pytorch-bin.override { withCompiler = false; })
      "lacks 'gcc-wrapper|binutils|ninja'";

  # These take packages of the Python 3.12 set, which nixpkgs would have to compile.
  paddle-gpu-beside-others =
    with pkgs.python312.pkgs;
    sandboxed "paddle-gpu-beside-others" ''
      bare ${envWith [ paddlepaddle-gpu pillow scipy ]} ${workload "beside_others.py"} paddle
    '';
  paddle-gpu-and-torch =
    with pkgs.python312.pkgs;
    sandboxed "paddle-gpu-and-torch" ''
      for order in "paddle torch" "torch paddle"; do
        bare ${envWith [ paddlepaddle-gpu pytorch-bin ]} ${workload "two_nccls.py"} $order
      done
    '';

  paddle-2_6 = paddleFirstUse (pkgs.python312.pkgs.paddlepaddle.override { version = "2.6.2"; });
  paddle-gpu-2_5 = paddleFirstUse (
    pkgs.python310.pkgs.paddlepaddle-gpu.override { version = "2.5.0"; }
  );
}
