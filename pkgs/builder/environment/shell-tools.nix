# The tools of a project's shell. `bin` has the programs that build the user's own packages, and `pip` has
# the pip that comes with Python.
{
  lib,
  pkgs,
  python,
}:
{ buildVenvs }: # Each has the pinned build requirements of one package.
let
  # A build in the sandbox gets these tools too, from wheel/source.nix.
  buildTools = lib.optionals (buildVenvs != [ ]) [
    pkgs.cmake
    pkgs.ninja
    pkgs.pkg-config
    pkgs.stdenv.cc
  ];
  programs = lib.concatMapStringsSep " " (drv: "${lib.getBin drv}/bin/*") (buildVenvs ++ buildTools);
  pipWheel = "${python}/${dirOf python.sitePackages}/ensurepip/_bundled/pip-*.whl";
in
pkgs.runCommand "shell-tools" { } ''
  mkdir -p $out/{bin,pip}
  for program in ${programs}; do
    name=''${program##*/}
    if [[ ! $name =~ ^(python|pip)[0-9.t]*$ && ! -e $out/bin/$name ]]; then ln -s $program $out/bin; fi
  done

  ${python.interpreter} -m zipfile --extract ${pipWheel} $out/pip
  rm -r $out/pip/*.dist-info # It is not one of the venv's packages.
  ${python.interpreter} -m compileall -q -j $NIX_BUILD_CORES --invalidation-mode unchecked-hash $out/pip
''
