# An imitation of uv2nix's package set, with lib.uv2nixOverlay on top. `packages` is a function of
# `locked`, which makes a package of a name, a wheel and what the lock says of it.
{ self, pkgs }:
packages:
let
  inherit (pkgs) lib;
  python = pkgs.python313;

  locked =
    name: src: passthru:
    pkgs.stdenv.mkDerivation {
      pname = name;
      version = "1.0";
      inherit src;
      passthru = {
        format = "wheel";
        package.wheels = [ ];
      }
      // passthru;
    };

  base =
    final:
    packages locked
    // {
      inherit python;
      resolveVirtualEnv = spec: map (name: final.${name}) (lib.attrNames spec);
      mkVirtualEnv =
        name: spec:
        pkgs.stdenv.mkDerivation {
          inherit name;
          dontUnpack = true;
          installPhase = ''
            ${python.interpreter} -m venv --without-pip $out
            for package in ${toString (final.resolveVirtualEnv spec)}; do
              cp -rs --no-preserve=mode $package/lib $out
            done
          '';
        };
    };
in
{
  plain = lib.fix base;
  withOverlayAnd = overlay: lib.fix (lib.extends overlay (lib.extends (self.lib.uv2nixOverlay pkgs) base));
  withOverlay = lib.fix (lib.extends (self.lib.uv2nixOverlay pkgs) base);
}
