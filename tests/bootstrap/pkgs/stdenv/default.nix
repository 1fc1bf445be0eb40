{
  pkgs,
  debian,
  machine,
  system,
}:
let
  inherit (pkgs) lib;
  inherit (debian) glibc gcc-lib;

  hostPlatform = {
    inherit system;
    isLinux = lib.hasSuffix "-linux" system;
    isDarwin = lib.hasSuffix "-darwin" system;
    isx86_64 = lib.hasPrefix "x86_64-" system;
    isAarch64 = lib.hasPrefix "aarch64-" system;
  };

  shell = "${debian.bash}/bin/bash";

  initialPath = with debian; [
    archivers
    bash
    coreutils
    diffutils
    findutils
    gawk
    gnugrep
    gnumake
    gnused
    patch
  ];

  makeStdenv =
    cc:
    let
      stdenv =
        derivation {
          name = "stdenv";
          inherit system;
          builder = shell;
          args = [
            "-ec"
            ''
              PATH=${debian.coreutils}/bin
              mkdir $out
              printf '%s\n' "$preamble" | cat - ${./functions.sh} ${./fixup.sh} ${./phases.sh} \
                ${./inputs.sh} >$out/setup
            ''
          ];
          preamble = ''
            export SHELL=${shell} PATH=${lib.makeBinPath initialPath}
            defaultNativeBuildInputs="${toString ([ debian.patchelf ] ++ lib.optional (cc != null) cc)}"
          '';
        }
        // {
          inherit cc hostPlatform shell;
          hasCC = cc != null;
          buildPlatform = hostPlatform;
          mkDerivation = import ./make-derivation.nix {
            inherit lib stdenv;
            inherit (pkgs) config;
          };
        };
    in
    stdenv;

  stdenvNoCC = makeStdenv null;

  # Like nixpkgs' wrapper, it needs nothing on PATH.
  cc = stdenvNoCC.mkDerivation {
    pname = "gcc-wrapper";
    version = "14";
    passthru = {
      isGNU = true;
      cc = debian.gcc // {
        lib = gcc-lib;
      };
      bintools = cc;
      libc = glibc;
    };
    buildCommand = ''
      mkdir -p $out/{bin,nix-support}
      ln -s ${debian.binutils}/bin/* $out/bin
      for names in gcc:gcc gcc:cc g++:g++ g++:c++; do
        substitute ${machine.script ./cc-wrapper.sh} $out/bin/''${names#*:} \
          --replace-fail '#!/bin/bash' '#!${shell}' \
          --subst-var-by compiler ${debian.gcc}/bin/''${names%:*} \
          --subst-var-by binutils ${debian.binutils} \
          --subst-var-by glibc ${glibc} \
          --subst-var-by gccLib ${gcc-lib}
        chmod +x $out/bin/''${names#*:}
      done
      ln -s ${glibc}/bin/ldd $out/bin
      echo ${glibc}/lib/${machine.loader} >$out/nix-support/dynamic-linker
      echo ${glibc} >$out/nix-support/orig-libc
      echo "export CC=gcc CXX=g++ NIX_CC=$out NIX_BINTOOLS=$out" >$out/nix-support/setup-hook
      cat >>$out/nix-support/setup-hook <<'EOF'
      export NIX_HARDENING_ENABLE=''${NIX_HARDENING_ENABLE-format}
      addCompilerPaths() {
        if [[ -d $1/include ]]; then export NIX_CFLAGS_COMPILE+=" -isystem $1/include"; fi
        if [[ $(echo "$1"/lib/lib*) == /* ]]; then export NIX_LDFLAGS+=" -L$1/lib"; fi
      }
      addEnvHooks "$targetOffset" addCompilerPaths
      EOF
    '';
  };
in
{
  inherit stdenvNoCC;
  stdenv = makeStdenv cc;
}
