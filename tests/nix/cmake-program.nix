# Builds a program with find_package(Torch) and no path, and runs it once it is installed.
{ pkgs }:
torch:
let
  inherit (import ./support.nix { inherit pkgs; }) sandboxed;
  program = pkgs.stdenv.mkDerivation {
    name = "uses-torch-${torch.version}";
    src = ./cmake-program;
    strictDeps = true;
    nativeBuildInputs = [ pkgs.cmake ];
    buildInputs = [ torch.cxxdev ];
    configurePhase = "cmake -B build -DCMAKE_INSTALL_PREFIX=$out";
    buildPhase = "cmake --build build";
    installPhase = "cmake --install build";
  };
in
sandboxed "find-package-torch-${torch.version}" "[[ $(bare ${program}/bin/sum) == 55 ]]"
