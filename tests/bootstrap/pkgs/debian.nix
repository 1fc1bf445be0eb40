# Debian's packages, moved into the store with nothing but a static busybox.
{
  lib,
  system,
  sources,
}:
let
  debs = name: map (import <nix/fetchurl.nix>) sources.debian.${name};

  # busybox must be called by that name, so it gets a directory of its own.
  busybox = builtins.path {
    name = "busybox";
    path = ./.;
    filter = path: _: baseNameOf path == "busybox";
  };

  # The first of `libraries` is glibc.
  unpack =
    name: libraries: postUnpack:
    derivation {
      inherit name system postUnpack;
      builder = "${busybox}/busybox";
      args = [
        "sh"
        "-e"
        ./unpack-debs.sh
      ];
      debs = debs name;
      patchelfDebs = debs "glibc" ++ debs "gcc-lib" ++ debs "patchelf";
      libraryPath = lib.makeLibraryPath libraries;
    }
    // {
      meta.mainProgram = name;
    };

  glibc = unpack "glibc" [ ] ". ${./seal-loader.sh}";
  gcc-lib = unpack "gcc-lib" [ glibc ] "";
  zlib = unpack "zlib" [ glibc ] "";
  runtime = [
    glibc
    gcc-lib
    zlib
  ];
  support = unpack "support" runtime "";
  tool = name: unpack name (runtime ++ [ support ]);
  library = name: needs: unpack name (runtime ++ needs) "";
  libxcb = library "libxcb" [ ];
  libx11 = library "libx11" [ libxcb ];
  dropTriplet = ''
    cd $out/bin
    for program in x86_64-linux-gnu-*; do
      short=''${program#x86_64-linux-gnu-}
      ln -s $program ''${short%-14}
    done
  '';

  # The libraries that need others of these, beyond what every tool gets.
  needs = {
    fontconfig = [
      "expat"
      "freetype"
    ];
    freetype = [ "brotli" ];
    libxcb-cursor = [
      "libxcb-image"
      "libxcb-render-util"
    ];
    libxcb-image = [ "libxcb-util" ];
  };
  plain = lib.mapAttrs (
    name: _:
    unpack name (
      runtime ++ [ support ] ++ map (other: plain.${other}) needs.${name} or [ ] ++ lib.optional (lib.hasPrefix "libx" name) libxcb
    ) ""
  ) sources.debian;
in
plain
// {
  inherit
    glibc
    gcc-lib
    zlib
    support
    runtime
    libxcb
    libx11
    ;
  libxext = library "libxext" [ libx11 ];
  libxrender = library "libxrender" [ libx11 ];
  libGL = library "libGL" [ libx11 ];
  bash = tool "bash" "ln -s bash $out/bin/sh";
  gawk = tool "gawk" "ln -s mawk $out/bin/awk";
  which = tool "which" "ln -s which.gnu $out/bin/which";
  binutils = tool "binutils" dropTriplet;
  gcc = tool "gcc" ''
    for name in stdc++ gomp atomic quadmath; do
      ln -sf ${gcc-lib}/lib/lib$name.so.? $out/lib/gcc/x86_64-linux-gnu/14/lib$name.so
    done
    ${dropTriplet}
  '';
}
