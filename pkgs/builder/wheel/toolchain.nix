# The programs that packages run when they compile. None needs anything on PATH.
{ lib, pkgs }:
let
  inherit (pkgs) stdenv;
in
{
  cc = lib.getExe' stdenv.cc "cc";
  # Its callers tell GCC from Clang by this name.
  cxx = lib.getExe' stdenv.cc (if stdenv.hostPlatform.isDarwin then "clang++" else "g++");
  # nixpkgs' ninja looks for `sh` on PATH.
  ninja = lib.getExe (
    pkgs.writeShellScriptBin "ninja" ''
      export PATH=''${PATH:+$PATH:}${dirOf pkgs.runtimeShell}
      exec ${lib.getExe' pkgs.ninja "ninja"} "$@"
    ''
  );
}
