# `import nixpkgs { … }`. It evaluates for any system, and builds for those of machine.nix.
{
  system ? builtins.currentSystem,
  overlays ? [ ],
  config ? { },
}:
let
  lib = import ./lib.nix;
  machine = import ./machine.nix system;

  # Arm has few of conda-forge's packages. The others evaluate there, and refuse to build.
  bySystem = lib.importJSON ./sources.json;
  hostSources = bySystem.x86_64-linux;
  sources = bySystem.${machine.system} // {
    conda = hostSources.conda // bySystem.${machine.system}.conda;
    pypi = hostSources.pypi // bySystem.${machine.system}.pypi;
  };

  packages =
    pkgs:
    let
      debian = import ./debian.nix { inherit lib machine sources hostSources; };
      conda = import ./conda.nix { inherit pkgs debian machine sources; };
      ofPython =
        name: lib.findFirst (package: package.name == name) null (conda.support "python=3.13" [ "python" "cpython" ]);
      python = version: import ./python { inherit pkgs conda sources hostPython; } version;
      # Bytecode is the same on every system, and slow to make under emulation.
      hostPython =
        if system == "aarch64-linux" then (import ./. { system = "x86_64-linux"; }).python313.interpreter else null;
    in
    import ./stdenv { inherit pkgs debian machine system; }
    // import ./builders.nix { inherit pkgs sources; }
    // {
      inherit lib pkgs;
      config = {
        cudaSupport = false;
        rocmSupport = false;
      }
      // config;
      path = ./.;
      buildPackages = pkgs;
      callPackage = lib.callPackageWith pkgs;
      extend =
        overlay:
        import ./. {
          inherit system config;
          overlays = overlays ++ [ overlay ];
        };

      dockerTools = import ./docker-tools.nix { inherit pkgs; };

      linuxHeaders = pkgs.runCommand "linux-headers" { } ''
        mkdir -p $out/include
        ln -s ${debian.glibc}/include/{linux,asm-generic,${machine.triplet}/asm} $out/include
      '';

      inherit (debian)
        acl
        attr
        audit
        bash
        binutils
        brotli
        bzip2
        cairo
        coreutils
        dbus
        expat
        findutils
        fontconfig
        freetype
        gawk
        glib
        glibc
        gmp
        gnugrep
        gnused
        gnutls
        harfbuzz
        krb5
        less
        libapparmor
        libarchive
        libcap
        libcap_ng
        libdrm
        libffi
        libgbm
        libgcrypt
        libGL
        libGLU
        libgpg-error
        libice
        libidn2
        libpng
        libpq
        libpulseaudio
        libseccomp
        libselinux
        libsm
        libsndfile
        libsodium
        libtasn1
        libtool
        libunistring
        libusb1
        libuuid
        libx11
        libxcb
        libxcb-cursor
        libxcb-image
        libxcb-keysyms
        libxcb-render-util
        libxcb-util
        libxcb-wm
        libxcomposite
        libxcrypt-legacy
        libxcursor
        libxdamage
        libxext
        libxfixes
        libxft
        libxi
        libxinerama
        libxkbcommon
        libxkbfile
        libxrandr
        libxrender
        libxscrnsaver
        libxtst
        libxxf86vm
        libyaml
        linux-pam
        lz4
        ncurses
        nettle
        nspr
        nss
        numactl
        p11-kit
        pango
        patchelf
        pcre2
        redis
        tzdata
        udev
        unixodbc
        unzip
        vulkan-loader
        wayland
        which
        xkeyboard-config
        xxhash
        xz
        zbar
        zlib
        zstd
        ;
      qemu-user = debian.qemu;
      gitMinimal = debian.git;
      pkg-config = pkgs.runCommand "pkg-config" { } ''
        mkdir -p $out/{bin,nix-support}
        ln -s ${debian.pkg-config}/bin/pkgconf $out/bin/pkg-config
        cat >$out/nix-support/setup-hook <<'EOF'
        addPkgConfigPath() { addToSearchPath PKG_CONFIG_PATH "$1/lib/pkgconfig"; }
        addEnvHooks "$targetOffset" addPkgConfigPath
        EOF
      '';
      bashInteractive = pkgs.bash;
      runtimeShell = "${pkgs.bash}/bin/bash";
      addDriverRunpath.driverLink = "/run/opengl-driver";
      # Names only: nothing here builds against nixpkgs' toolkit.
      cudaPackages =
        lib.genAttrs [
          "cccl"
          "cuda_cudart"
          "cuda_nvcc"
          "cuda_nvrtc"
          "cuda_nvtx"
          "libcublas"
          "libcufft"
          "libcurand"
          "libcusolver"
          "libcusparse"
        ] (name: pkgs.runCommand name { meta.license = lib.licenses.nvidiaCudaRedist; } "exit 1")
        // {
          flags.cudaCapabilities = pkgs.config.cudaCapabilities or [ "8.0" ];
        };
      # nixpkgs has a package of this name, which callPackage passes to any argument called so.
      src = throw "`src' is an alias that throws in nixpkgs";
      # nixpkgs' ninja runs commands with the `sh` on PATH, not with /bin/sh.
      ninja = pkgs.writeShellScriptBin "ninja" ''
        [[ ''${1-} == --version ]] || command -v sh >/dev/null || { echo "ninja: no sh" && exit 1; }
        exec ${debian.ninja}/bin/ninja "$@"
      '';
      cmake =
        let
          addHook = ''
            mkdir $out/nix-support
            cat >$out/nix-support/setup-hook <<'EOF'
            addCMakeParams() { addToSearchPath CMAKE_PREFIX_PATH "$1"; }
            addEnvHooks "$targetOffset" addCMakeParams
            EOF
          '';
        in
        if debian ? cmake then
          pkgs.runCommand "cmake" { } "mkdir $out; ln -s ${debian.cmake}/bin $out\n${addHook}"
        else
          conda.program "cmake" addHook;
      curl = conda.program "curl" "";
      cacert = pkgs.runCommand "cacert" { } (
        conda.extract [ sources.conda.curl.ca-certificates ]
        + "install -D $out/ssl/cacert.pem $out/etc/ssl/certs/ca-bundle.crt"
      );
      # As in nixpkgs, Python has the same builds of these as everything else.
      openssl = ofPython "openssl";
      sqlite = ofPython "libsqlite";
      # Debian's builds of these look for their data in /usr. Only Arm takes them, and does without the data.
      alsa-lib = debian.alsa-lib or (conda.libraryWithData "alsa-lib" sources.conda."ffmpeg=8".alsa-lib [ ]);
      portaudio = pkgs.runCommand "portaudio" { } ''
        cp -r --no-preserve=mode ${debian.portaudio} $out
        patchelf --set-rpath ${lib.makeLibraryPath [ pkgs.alsa-lib debian.audio-support debian.glibc ]} $out/lib/*.so.2
      '';
      file =
        debian.file or (conda.libraryWithData "file" sources.conda.libmagic.libmagic [
          debian.bzip2
          debian.xz
          debian.zstd
        ]);
      ffmpeg-headless = pkgs.ffmpeg_8-headless;
      ffmpeg_7-headless = conda.program "ffmpeg=7" "";
      ffmpeg_8-headless = conda.program "ffmpeg=8" "";
      uv = conda.program "uv=0.11.17" "";

      pythonPackagesExtensions = [ ];
      python3 = pkgs.python313;
      python311 = python "3.11";
      python312 = python "3.12";
      python313 = python "3.13";
      python314 = python "3.14";
      python3Packages = pkgs.python3.pkgs;
      python311Packages = pkgs.python311.pkgs;
      python312Packages = pkgs.python312.pkgs;
      # In nixpkgs, `recurseForDerivations` marks the sets that the binary cache has.
      python313Packages = pkgs.python313.pkgs // { recurseForDerivations = true; };
      python314Packages = pkgs.python314.pkgs // { recurseForDerivations = true; };

      # Current nixpkgs has neither. They stand for what a user of the oldest releases supplies.
      python310 = python "3.10";
      python310Packages = pkgs.python310.pkgs;
      openssl_1_1 = conda.library "openssl-1.1.1w" sources.conda."openssl=1.1.1w".openssl [ ];
    };
in
lib.fix (lib.extends (lib.composeManyExtensions overlays) packages)
