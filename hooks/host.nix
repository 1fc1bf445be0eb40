# The variables that stand for what every host has, in the processes of a check: a few programs, and
# a file of certificates. python/wheelmoor/core/verify/children.py reads it.
{ pkgs }:
let
  inherit (pkgs) lib;
  programs = [
    pkgs.bash
    pkgs.coreutils
    pkgs.gawk
    pkgs.gnugrep
    pkgs.gnused
  ]
  ++ lib.optional pkgs.stdenv.hostPlatform.isLinux pkgs.stdenv.cc.libc; # For ldd.
in
pkgs.writeText "host.json" (
  builtins.toJSON {
    PATH = lib.makeBinPath programs;
    SSL_CERT_FILE = "${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt";
  }
)
