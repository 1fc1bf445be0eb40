# The flake's checks for aarch64-linux. `tests/run --arm` builds them under emulation.
{ pkgs }:
let
  inherit (import ./support.nix { inherit pkgs; }) sandboxed workload;
  inherit (import ../arm/packages.nix { inherit pkgs; }) hooksOnly project;
in
{
  hooks-only = hooksOnly;
  onnxruntime = sandboxed "onnxruntime" "bare ${project.interpreter} ${workload "arm_onnxruntime.py"}";
  project = sandboxed "project" "bare ${project.interpreter} ${workload "arm_project.py"}";
}
