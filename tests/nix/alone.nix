# Public projects, each in an environment of its own with no setting. tests/flake/test_alone.py
# builds these.
let
  pkgs = import ./nixpkgs.nix <nixpkgs>;
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) sandboxed;
  names = map (lib.removeSuffix ".json") (lib.filter (lib.hasSuffix ".json") (lib.attrNames (builtins.readDir ../alone)));
  host = [
    pkgs.coreutils
    pkgs.stdenv.cc.libc
  ];
in
lib.genAttrs names (name: rec {
  environment = pkgs.python313.pkgs.buildPinnedEnv { pins = ../alone + "/${name}.json"; };
  use = sandboxed "alone-${name}" ''
    bare PATH=${lib.makeBinPath host} SSL_CERT_FILE=${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt \
      ${environment.interpreter} ${../alone/use.py} use_${name}
  '';
})
