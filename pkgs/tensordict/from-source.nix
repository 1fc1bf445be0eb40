# tensordict from upstream's tag, tested with upstream's suite.
{
  lib,
  pkgs,
  stdenv,
  python,
  buildPythonPackage,
  cloudpickle,
  h5py,
  importlib-metadata,
  numpy,
  orjson,
  packaging,
  pybind11,
  pytest-timeout,
  pytestCheckHook,
  pyvers,
  pyyaml,
  setuptools,
  setuptools-scm,
  wheel,

  facts,
  pythonUnshadowHook,
  pythonVerifyImportsHook,
  refuse,
  slowTests,
  src,
  torch,
  version,
}:
let
  tags = {
    "0.13.0" = {
      hash = "sha256-JL6S3Wc9PJbskOPhsr+0QFunZBkMcJCsvhLlz6ggAQ4=";
      build-system = [
        pybind11
        setuptools-scm
        wheel
      ];
      tools = [
        pkgs.cmake
        pkgs.ninja
      ];
      # The extra `global` only adds a second copy of pybind11's CMake files, and nixpkgs does not have it.
      postPatch = ''
        substituteInPlace pyproject.toml --replace-fail 'pybind11[global]' pybind11
      '';
      dependencies = [
        importlib-metadata
        pyvers
      ]
      ++ lib.optional (python.pythonOlder "3.13") orjson;
      testInputs = [ pyyaml ];
    };
    "0.5.0" = {
      hash = "sha256-jnRlN9gefR77pioIXf0qM1CP6EtpeQkBvVIecGkb/pw=";
      build-system = [ torch ];
      tools = [ pkgs.which ];
      postPatch = "";
      dependencies = [ orjson ];
      testInputs = [ ];
    };
  };
  tag = tags.${version};

  skipped = import ./skipped-tests.nix {
    inherit lib slowTests;
    inherit (stdenv) hostPlatform;
    torchVersion = torch.version;
  };
in
if !tags ? ${version} then
  refuse "tensordict has no source recipe for ${version}. It has: ${lib.concatStringsSep ", " (lib.attrNames tags)}."
else
  buildPythonPackage {
    pname = "tensordict";
    inherit version;
    pyproject = true;
    __structuredAttrs = true;

    src =
      if src != null then
        src
      else
        pkgs.fetchFromGitHub {
          owner = "pytorch";
          repo = "tensordict";
          tag = "v${version}";
          inherit (tag) hash;
        };

    # A user's tree states a version of its own.
    dontCheckPythonMetadata = src != null;

    inherit (tag) postPatch;
    build-system = [ setuptools ] ++ tag.build-system;
    nativeBuildInputs = tag.tools ++ [
      pythonUnshadowHook
      pythonVerifyImportsHook
    ];
    dontUseCmakeConfigure = true; # setup.py runs CMake itself.

    dependencies = [
      cloudpickle
      numpy
      packaging
      torch
    ]
    ++ tag.dependencies;

    pythonImportsCheck = [ "tensordict" ];

    doCheck = true;
    nativeCheckInputs = [
      h5py
      pytest-timeout
      pytestCheckHook
    ]
    ++ tag.testInputs;
    # Some tests race, and would hang the build.
    pytestFlags = [ "--timeout=600" ];
    enabledTestPaths = [ "test" ];
    inherit (skipped.${version}) disabledTests disabledTestPaths;

    meta = {
      inherit (facts) description homepage;
      changelog = lib.replaceStrings [ "@version@" ] [ version ] facts.changelog;
      license = lib.licenses.${lib.head facts.license};
    };
  }
