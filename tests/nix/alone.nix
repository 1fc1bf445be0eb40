# Public projects, each in an environment of its own with no setting. tests/flake/test_alone.py
# builds these.
let
  wheelmoor = import ../../pkgs;
  pkgs = import <nixpkgs> {
    overlays = [ wheelmoor.overlays.default ];
    config.allowUnfreePredicate = wheelmoor.lib.allowPinnedPredicate; # As `wheelmoor init` has it.
  };
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) sandboxed;
  pinFiles = lib.filter (lib.hasSuffix ".json") (lib.attrNames (builtins.readDir ../alone));
  names = map (lib.removeSuffix ".json") pinFiles;
  host = [
    pkgs.coreutils
    pkgs.stdenv.cc.libc
  ];
in
lib.genAttrs names (name: rec {
  pins = lib.importJSON (../alone + "/${name}.json");
  python = pkgs."python${lib.replaceStrings [ "." ] [ "" ] (lib.head pins.request.pythons)}";
  environment = python.pkgs.buildPinnedEnv { inherit pins; };
  use = sandboxed "alone-${name}" ''
    bare PATH=${lib.makeBinPath host} SSL_CERT_FILE=${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt \
      ${environment.interpreter} ${../alone/use.py} use_${name}
  '';
})
