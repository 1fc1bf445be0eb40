# The Python whose venvs repair themselves, on an interpreter that links libpython, as nixpkgs' does.
{ pkgs, ... }:
let
  inherit (import ./support.nix { inherit pkgs; }) sandboxed;
  inherit ((import ../../pkgs/python-packages.nix pkgs.python3.pkgs).programs) repairingPython;

  # From 3.14 on, Python also looks for its prefix beside libpython.
  base = pkgs.python314;
  shared =
    pkgs.runCommandCC "python3-shared" { } ''
      mkdir -p $out/bin
      ln -s ${base}/lib $out
      echo 'int Py_BytesMain(int, char **); int main(int n, char **words) { return Py_BytesMain(n, words); }' |
        cc -xc - -xnone -L${base}/lib -Wl,-rpath,${base}/lib -l${base.libPrefix} -o $out/bin/${base.executable}
    ''
    // {
      inherit (base) executable libPrefix pkgs sitePackages version;
      interpreter = "${shared}/bin/${base.executable}";
    };
in
{
  a-venv-gets-our-sitecustomize = sandboxed "a-venv-gets-our-sitecustomize" ''
    for python in ${repairingPython shared} ${repairingPython pkgs.python313}; do
      bare $python/bin/python -m venv --clear --without-pip venv
      [[ $(bare venv/bin/python -c 'import sitecustomize; print(sitecustomize.__file__)') == $python/* ]]
    done
  '';

  a-new-venv-finds-glibc = sandboxed "a-new-venv-finds-glibc" ''
    bare ${repairingPython pkgs.python313}/bin/python -m venv --without-pip venv
    found=$(bare venv/bin/python -c 'import ctypes.util; print(ctypes.util.find_library("m"))')
    [[ $found == ${builtins.storeDir}/*/libm.so.6 ]]
  '';
}
