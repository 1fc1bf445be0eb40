# The variables for the processes that test a package's imports. They supply what every host has: a few
# programs, and a file of certificates. python/wheelmoor/core/verify/children.py reads this file.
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
