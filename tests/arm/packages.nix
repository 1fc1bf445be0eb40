# What the checks for Arm build, besides the packages that we ship.
{ pkgs }:
let
  ps = pkgs.python313.pkgs;
in
{
  project = ps.buildPinnedEnv {
    pins = ./project/wheels.json;
    src = ./project;
  };

  # Upstream's wheel, which links libstdc++, with the tests of upstream's source.
  hooksOnly = ps.buildPythonPackage rec {
    pname = "kiwisolver";
    version = "1.5.1";
    pyproject = false;
    src = pkgs.fetchurl {
      url = "mirror://pypi/../ba/07/bd78e6a8fae171ea041ef5bba3ed21a003522fa088834b069b1909981f30/kiwisolver-1.5.1.tar.gz";
      sha256 = "f1303ef2eec81262a4b708c3e858afe58d7c75ad91c1c05266eda7673369859a";
    };
    wheel = pkgs.fetchurl {
      url = "mirror://pypi/../ed/40/b1d0369048c79733a32c8abb0f2718532e6630641368e33a81384246e844/kiwisolver-1.5.1-cp313-cp313-manylinux_2_24_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "21e46b23a2da695c364124817bc01d970effd5483147f8d66a6a7167e3f6b851";
    };
    sourceRoot = "${pname}-${version}/py";

    nativeBuildInputs = [
      pkgs.unzip
      pkgs.wheelRepairHook
      ps.pythonVerifyImportsHook
    ];
    buildInputs = [ (pkgs.lib.getLib pkgs.stdenv.cc.cc) ];
    installPhase = ''
      mkdir -p $out/${ps.python.sitePackages}
      unzip -q $wheel -d $out/${ps.python.sitePackages}
      export PYTHONPATH=$out/${ps.python.sitePackages}:$PYTHONPATH
    '';
    doCheck = true;
    nativeCheckInputs = [
      ps.pytestCheckHook
      ps.pythonUnshadowHook
    ];
  };
}
