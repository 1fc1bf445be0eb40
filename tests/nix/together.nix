# torch's companions, and our packages beside each other, in the sandbox.
{ self, pkgs }:
let
  inherit (import ./support.nix { inherit pkgs; }) envWith inBothWays sandboxed workload;
in
{
  torchaudio-files = inBothWays "torchaudio-files" pkgs.python313.pkgs.torchaudio-wheel "torchaudio_files.py" "";

  # pytorch-bin-cpu is left out, as its index may be out of reach.
  nix-run-gives-a-python-with-each-package = sandboxed "nix-run" (
    pkgs.lib.concatStringsSep "\n" (
      pkgs.lib.mapAttrsToList (name: module: "bare ${self.apps.x86_64-linux.${name}.program} -c 'import ${module}'") {
        default = "torch";
        paddlepaddle = "paddle";
        paddlepaddle-gpu = "paddle";
        python = "tensordict, torchvision";
        pytorch-bin = "torch";
        tensordict = "tensordict";
        torchaudio-wheel = "torchaudio";
        torchvision-wheel = "torchvision";
      }
    )
  );

  beside-numpy-scipy-and-pillow =
    let
      ps = pkgs.python313.pkgs;
      beside =
        module: package: "bare ${envWith [ package ps.scipy ps.pillow ]} ${workload "beside_others.py"} ${module}";
    in
    sandboxed "beside-others" ''
      ${beside "paddle" ps.paddlepaddle}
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
