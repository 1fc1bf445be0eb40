# The .whl file of a package that is pinned as a source. Its own PEP 517 back end builds it, in the sandbox.
{
  hookPrograms,
  pkgs,
  python,
  runInSource,
  uv,
}:
let
  basePython = python;
  pythonForHooks = pkgs.python3.withPackages (ps: [
    ps.pyproject-hooks
    ps.tomli
  ]);
in
{
  package, # From pin/read.nix.
  src, # A folder or an archive.
  subdirectory, # Where in `src` the package is.
  python, # An environment with its build requirements.
  buildInputs,
  nativeBuildInputs,
}:
runInSource {
  name = "${package.name}-${package.version}.whl";
  inherit
    basePython
    buildInputs
    hookPrograms
    src
    subdirectory
    ;
  inherit (package) version;
  inherit (package.source) kind;
  inherit (python) interpreter;
  project = package.name;
  askBackend = pkgs.writeShellScriptBin "ask-backend" ''
    exec ${pythonForHooks.interpreter} -I ${./ask_backend.py} "$@"
  '';

  # evdev's build reads the kernel's headers itself, and looks for them in /usr/include and in CPATH.
  CPATH = pkgs.lib.optionalString pkgs.stdenv.hostPlatform.isLinux "${pkgs.linuxHeaders}/include";

  # stdenv would add $out/lib to each rpath. The .whl file would then stay in the installed package's closure.
  NIX_NO_SELF_RPATH = true;

  # Back ends look for these on PATH. scikit-build-core would otherwise ask for wheels of CMake and ninja.
  nativeBuildInputs = nativeBuildInputs ++ [
    python
    pkgs.cmake
    pkgs.gitMinimal
    pkgs.ninja
    pkgs.pkg-config
    pkgs.unzip
    uv
  ];

  buildPhase = "source ${./build-wheel.sh}";
  installPhase = ''mv "$NIX_BUILD_TOP"/built/*.whl "$out"'';
}
