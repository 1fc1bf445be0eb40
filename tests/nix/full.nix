# The checks that only `tests/run --full` builds. Some need Python 3.10 and OpenSSL 1.1, which the
# stand-in has and current nixpkgs has not, so they are not among the flake's.
{
  nixpkgs ? <nixpkgs>,
}:
import ./releases.nix { pkgs = import ./nixpkgs.nix nixpkgs; }
