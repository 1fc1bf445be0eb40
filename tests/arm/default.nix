# All that `tests/run --arm` builds, for `tests/arm/emulate tests/bootstrap/nix build --file tests/arm NAME`.
let
  nixpkgs = builtins.getFlake (toString <nixpkgs>);
  self = (import ../../flake.nix).outputs { inherit self nixpkgs; };
  host = import ../nix/nixpkgs.nix nixpkgs;
  pkgs = import nixpkgs {
    system = "aarch64-linux";
    overlays = [ self.overlays.default ];
    config = { inherit (self.lib) allowUnfreePredicate; };
  };
  inherit (pkgs) lib;
  inherit (import ./packages.nix { inherit pkgs; }) hooksOnly project;
  inherit (pkgs.python313.pkgs) pytorch-bin tensordict torchvision-wheel;

  # Runs writer_safety.py on `wheels`, which may link the libraries of `packages`. Only the loader
  # and strip are emulated.
  writerSafety =
    name: wheels: packages:
    let
      python = host.python313.withPackages (ps: [
        ps.installer
        ps.isal
        ps.packaging
        ps.pyelftools
        ps.tomli
      ]);
      libraries = [
        (lib.getLib pkgs.stdenv.cc.cc)
        pkgs.zlib
      ]
      ++ packages;
    in
    host.runCommandCC "writer-safety-${name}" { } ''
      PYTHONPATH=${../../python} ${python.interpreter} ${../benchmark/writer_safety.py} \
        --python ${pkgs.python313.interpreter} --strip ${pkgs.stdenv.cc.bintools}/bin/strip \
        ${toString (map (package: "--lib ${package}/lib") libraries)} ${toString wheels} | tee $out
    '';
  wheelsOf = map (package: package.src);
  cuda = lib.attrValues pytorch-bin.wheels;
in
{
  checks = self.checks.aarch64-linux;

  # The checks would mislead if the stand-in for Arm were unlike nixpkgs in these ways.
  likeness = {
    inherit (import ../bootstrap/likeness.nix { inherit pkgs; })
      ldd
      linker
      loader
      python-libraries
      ;
  };

  writer = {
    project = writerSafety "project" (
      [ hooksOnly.wheel ] ++ wheelsOf (lib.attrValues (removeAttrs project.wheels [ "horner" ]))
    ) [ ];
    cuda = writerSafety "cuda" (wheelsOf cuda) cuda;
    torch = writerSafety "torch" (wheelsOf [ pytorch-bin tensordict torchvision-wheel ]) ([ pytorch-bin ] ++ cuda);
  };
}
