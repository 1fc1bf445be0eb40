# The uv that wheelmoor is tested with, from uv's own wheel. nixpkgs' may be older than we accept.
# tests/versions/update moves it to another release.
{ pkgs, buildPinnedWheel }:
let
  pin = builtins.head (builtins.attrNames (builtins.readDir ./pins));
  wheel = buildPinnedWheel { pins = ./pins + "/${pin}"; };
in
# This links only the programs. As an input, the wheel itself would bring its Python, and set PYTHONPATH.
pkgs.runCommand "uv-${wheel.version}"
  {
    inherit (wheel) version;
    meta = {
      inherit (wheel.meta) license;
      description = "Python's package manager, at the release that wheelmoor is tested with";
      mainProgram = "uv";
    };
  }
  ''
    mkdir -p $out/bin
    ln -s ${wheel}/bin/uv ${wheel}/bin/uvx $out/bin
  ''
