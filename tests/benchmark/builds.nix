# Ways to build a package or a project from its wheels, as lists of derivations. A new `salt` makes
# each of them a new derivation, while the downloads and the ordinary dependencies stay built.
{
  python,
  package,
  salt,
  checkout, # Of wheelmoor.
}:
let
  wheelmoor = import (checkout + "/pkgs");
  pkgs = import <nixpkgs> {
    overlays = [ wheelmoor.overlays.default ];
    config = { inherit (wheelmoor.lib) allowUnfreePredicate; };
  };
  inherit (pkgs) lib;

  ps = pkgs.${python}.pkgs;
  withWheels = root: [ root ] ++ lib.attrValues root.wheels;
  # For `--against f0cf5dd`. There an environment's description refers to its wheels, and is deleted with them.
  withDescription = root: [ root ] ++ lib.optional (root ? descriptionFile) root.descriptionFile;
  select =
    set: if package == "project" then set.buildPinnedEnv { pins = ../nix/project/wheels.json; } else set.${package};
  ours = lib.filter (drv: drv ? src) (withWheels (select ps));

  salted = pkgs.${python}.override {
    packageOverrides = _: prev: {
      wheelRepairHook = prev.wheelRepairHook.overrideAttrs { inherit salt; };
    };
  };

  environmentOf = shell: shell.environment or (lib.head shell.nativeBuildInputs);

  stock = lib.listToAttrs (map (wheel: lib.nameValuePair wheel.pname (theStockWay wheel)) ours);

  theStockWay =
    wheel:
    let
      stockOrSame = map (input: stock.${input.pname or ""} or input);
      inputs = stockOrSame (wheel.dependencies ++ wheel.buildInputs) ++ [
        pkgs.stdenv.cc.cc.lib
        pkgs.zlib
      ];
    in
    ps.buildPythonPackage {
      inherit (wheel) pname version src;
      inherit salt;
      format = "wheel";
      dependencies = stockOrSame wheel.dependencies;
      dontStrip = true;
      dontPatchELF = true;
      pythonImportsCheck = wheel.facts.imports;
      postFixup = ''
        rpath=$(find $out ${toString inputs} -name 'lib*.so*' -printf '%h:\n' | sort -u | tr -d '\n')
        find $out -type f \( -name '*.so*' -o -path '*/bin/*' \) | while read -r file; do
          if isELF "$file"; then patchelf --set-rpath "$rpath${pkgs.glibc}/lib" "$file"; fi
        done
      '';
    };
in
{
  wheelmoor = withDescription (select salted.pkgs) ++ lib.attrValues (select salted.pkgs).wheels;
  shell = lib.attrValues (select salted.pkgs).wheels ++ withDescription (environmentOf (select salted.pkgs).shell);
  stock = lib.attrValues stock;
  unzip = map (
    wheel: pkgs.runCommand wheel.pname { inherit salt; } "${pkgs.unzip}/bin/unzip -q ${wheel.src} -d $out"
  ) ours;
  uv = map (
    wheel:
    pkgs.runCommand wheel.pname { inherit salt; } ''
      ln -s ${wheel.src} ${lib.escapeShellArg wheel.src.name}
      mkdir $out # uv unpacks into TMPDIR, and would have to copy from another mount.
      HOME=$PWD TMPDIR=$out ${pkgs.wheelmoor.uv}/bin/uv pip install --offline --no-cache --no-deps \
        --compile-bytecode --python ${ps.python.interpreter} --prefix $out ./*.whl
    ''
  ) ours;
}
