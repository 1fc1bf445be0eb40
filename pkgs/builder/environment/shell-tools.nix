# What a project's shell has beside its packages. `bin` has the programs that build the user's own
# packages, and `pip` is a folder with that package.
{
  lib,
  pkgs,
  python,
}:
{ buildVenvs }: # Each has the pinned build requirements of one package.
let
  # As in wheel/source.nix.
  usual = lib.optionals (buildVenvs != [ ]) [
    pkgs.cmake
    pkgs.ninja
    pkgs.pkg-config
    pkgs.stdenv.cc
  ];
in
pkgs.runCommand "shell-tools" { } ''
  mkdir -p $out/{bin,pip}
  for program in ${lib.concatMapStringsSep " " (package: "${lib.getBin package}/bin/*") (buildVenvs ++ usual)}; do
    name=''${program##*/}
    if [[ ! $name =~ ^(python|pip)[0-9.t]*$ && ! -e $out/bin/$name ]]; then ln -s $program $out/bin; fi
  done

  ${python.interpreter} -m zipfile --extract ${python}/${dirOf python.sitePackages}/ensurepip/_bundled/pip-*.whl $out/pip
  rm -r $out/pip/*.dist-info # It is not one of the venv's packages.
  ${python.interpreter} -m compileall -q -j $NIX_BUILD_CORES --invalidation-mode unchecked-hash $out/pip
''
