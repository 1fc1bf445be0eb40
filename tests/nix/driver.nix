# The check that a real package finds a made-up driver. driver_layouts.py describes the `cases`.
{ pkgs }:
cases: module: package:
let
  inherit (import ./support.nix { inherit pkgs; }) envWith workloadWith;
  script = workloadWith [ "made_up_driver.c" "made_up_hosts.py" ] "driver_layouts.py";
in
pkgs.runCommandCC "${module}-finds-the-driver-${cases}" { } ''
  HOME=$PWD ${envWith [ package ]} ${script} ${module} ${cases}
  touch $out
''
