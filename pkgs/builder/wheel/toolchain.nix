# The programs that a package runs to compile code at run time, as torch.compile does. They work with an
# empty PATH.
{ lib, pkgs }:
let
  inherit (pkgs) stdenv;
in
{
  cc = lib.getExe' stdenv.cc "cc";
  # Not `c++`, since torch tells GCC from Clang by the program's name.
  cxx = lib.getExe' stdenv.cc (if stdenv.hostPlatform.isDarwin then "clang++" else "g++");
  # nixpkgs' ninja looks for `sh` on PATH.
  ninja = lib.getExe (
    pkgs.writeShellScriptBin "ninja" ''
      export PATH=''${PATH:+$PATH:}${dirOf pkgs.runtimeShell}
      exec ${lib.getExe' pkgs.ninja "ninja"} "$@"
    ''
  );
}
