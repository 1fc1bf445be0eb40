# The wheelmoor program.
{
  lib,
  pkgs,
  python,
  buildPythonPackage,
  makePythonPath,
  callPackage,
  httpx,
  installer,
  isal,
  packaging,
  pyelftools,
  pyproject-hooks,
  setuptools,
  uv, # pkgs/uv/package.nix
  # What `wheelmoor venv` knows of the store: see python/wheelmoor/tools/venv/settings.py.
  venvSettings,
  # `plainUv` is the uv of uv.nix, which `wheelmoor run` and `wheelmoor x` start. That uv calls a second build of this
  # program to repair a venv, and in that build `plainUv` is null.
  plainUv,
}:
let
  inherit (builtins.fromTOML (builtins.readFile ../../pyproject.toml)) project;

  root = toString ../../.;
  isSource =
    path: _:
    lib.elem path [
      "${root}/LICENSE"
      "${root}/pkgs"
      "${root}/pyproject.toml"
      "${root}/python"
    ]
    || lib.hasPrefix "${root}/pkgs/facts" path
    || (
      lib.hasPrefix "${root}/python/wheelmoor" path
      && baseNameOf path != "__pycache__"
      && !lib.hasSuffix ".egg-info" path
    );

  hooksProgram = callPackage ../../hooks/program.nix {
    inherit
      installer
      isal
      packaging
      pyelftools
      ;
    withBuilder = true;
  };
  dependencies = hooksProgram.dependencies ++ [
    httpx
    pyproject-hooks
  ];

  tools = [ uv ] ++ lib.optional pkgs.stdenv.hostPlatform.isLinux pkgs.patchelf;

  launcher = path: entry: ''
    substitute ${../../hooks/launcher.in} $out/${path} \
      --subst-var-by entry ${entry} \
      --subst-var-by interpreter ${python.interpreter} \
      --subst-var-by modules $out/${python.sitePackages}:${makePythonPath dependencies} \
      --subst-var-by tools '${lib.makeBinPath tools}'
    chmod +x $out/${path}
  '';
in
buildPythonPackage {
  pname = project.name;
  inherit (project) version;
  pyproject = true;
  disabled = python.pythonOlder "3.11";

  src = builtins.path {
    name = "source";
    path = ../../.;
    filter = isSource;
  };

  build-system = [ setuptools ];
  inherit dependencies;

  # nixpkgs' wrapper is not used. It lets a build's PYTHONPATH, which may be for another interpreter, come first. It
  # also puts this Python on PATH, where `doctor` looks for the user's Python.
  dontWrapPythonPrograms = true;
  postInstall = ''
    cp ${pkgs.writeText "settings.json" (builtins.toJSON (venvSettings // { uv = plainUv; }))} \
      $out/${python.sitePackages}/wheelmoor/tools/venv/settings.json
    cp ${import ../../hooks/host.nix { inherit pkgs; }} $out/${python.sitePackages}/wheelmoor/core/verify/host.json
    mkdir $out/libexec
    ${launcher "bin/wheelmoor" "tools.cli"}
    ${launcher "libexec/wheelmoor-venv-hook" "tools.venv.hook"}
  '';

  doCheck = true;
  checkPhase = ''
    runHook preCheck
    $out/bin/wheelmoor repair --help >/dev/null
    runHook postCheck
  '';

  passthru = { inherit uv; };

  meta = {
    inherit (project) description;
    license = lib.licenses.mit;
    mainProgram = "wheelmoor";
  };
}
