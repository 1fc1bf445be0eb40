# The flake's checks for aarch64-linux. `tests/run --arm` builds them under emulation.
{ pkgs }:
let
  inherit (import ./support.nix { inherit pkgs; }) envWith sandboxed workload;
  inherit (pkgs.python313.pkgs) tensordict torchvision-wheel;
  inherit (import ../arm/packages.nix { inherit pkgs; }) hooksOnly project;
in
{
  hooks-only = hooksOnly;
  onnxruntime = sandboxed "onnxruntime" "bare ${project.interpreter} ${workload "arm_onnxruntime.py"}";
  project = sandboxed "project" "bare ${project.interpreter} ${workload "arm_project.py"}";

  torch-first-use = sandboxed "torch-first-use" ''
    bare ${envWith [ tensordict ]} ${workload "torch_first_use.py"} 2.16.0 cudnn nvrtc
  '';
  training = sandboxed "training" "bare ${envWith [ tensordict ]} ${../../pkgs/apps/train.py}";
  # torchvision's own build runs its operators.
  inherit torchvision-wheel;
}
