# PaddlePaddle for CPUs at work, in the sandbox.
{ pkgs, ... }:
let
  inherit (import ./support.nix { inherit pkgs; }) sandboxed;
  cpu = pkgs.python313.pkgs.paddlepaddle;
in
{
  paddle-first-use = import ./paddle-first-use.nix { inherit pkgs; } cpu;

  paddle-metadata = sandboxed "paddle-metadata" ''
    bare ${cpu.pythonModule.interpreter} -m venv pip
    bare PYTHONPATH=${cpu.pythonModule.pkgs.makePythonPath [ cpu ]} pip/bin/pip check
  '';
}
