# The wheel of a member that is a source: its own PEP 517 back end builds it, in the sandbox.
{
  hookPrograms,
  inSource,
  pkgs,
  python,
  uv,
}@given:
{
  member, # From pin/read.nix.
  tree, # A folder or an archive.
  subdirectory, # Where in that the project is.
  python, # An environment with its build requirements.
  buildInputs,
  nativeBuildInputs,
}:
inSource {
  name = "${member.name}-${member.version}.whl";
  inherit buildInputs subdirectory;
  inherit (member) version;
  project = member.name;
  src = tree;
  interpreter = python.interpreter;
  inherit (member.source) kind;
  inherit hookPrograms;
  basePython = given.python;

  # Some builds read the kernel's headers themselves, and look for them in /usr/include or here.
  CPATH = pkgs.lib.optionalString pkgs.stdenv.hostPlatform.isLinux "${pkgs.linuxHeaders}/include";

  # stdenv would put this derivation's own path on each search path, and so the wheel into the closure.
  NIX_NO_SELF_RPATH = true;

  # What back ends look for on PATH before they ask for a wheel of it, or a download.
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
