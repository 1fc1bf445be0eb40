# The source recipe, on a tree put together from the pure-Python wheel: GitHub may be out of reach.
{ pkgs, ... }:
let
  inherit (pkgs.python313.pkgs) tensordict;

  tree = pkgs.runCommand "tensordict-tree" { nativeBuildInputs = [ pkgs.unzip ]; } ''
    mkdir -p $out/test
    cd $out
    unzip -q ${tensordict.src} 'tensordict/*'
    cp ${./tensordict-source/pyproject.toml} pyproject.toml
    cp ${./tensordict-source/test_tree.py} test/test_tree.py
    cp ${../../pkgs/tensordict/test_installed.py} test/test_installed.py
    # Here the tests import a copy of the installed files, in the source's place.
    sed -i '/^def test_the_installed_copy_is_under_test/,+1d' test/test_installed.py
    install -D /dev/null tensordict/csrc/unshipped.cpp
    echo 'raise SystemExit("this file should be skipped")' >test/test_compile.py
    touch conftest.py
  '';
in
{
  tensordict-from-source = tensordict.override {
    fromSource = true;
    src = tree;
  };
}
