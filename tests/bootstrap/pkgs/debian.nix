# Debian's packages, moved into the store with nothing but a static busybox.
# That is done on x86_64 for every system, since emulation is slow.
{
  lib,
  machine,
  sources,
  hostSources,
}:
let
  debsOf = sources: name: map (import <nix/fetchurl.nix>) sources.debian.${name};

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
      inherit name postUnpack;
      system = "x86_64-linux";
      builder = "${busybox}/busybox";
      args = [
        "sh"
        "-e"
        (machine.script ./unpack-debs.sh)
      ];
      debs = debsOf sources name;
      patchelfDebs = lib.concatMap (debsOf hostSources) [ "glibc" "gcc-lib" "patchelf" ];
      libraryPath = lib.makeLibraryPath libraries;
    }
    // {
      meta.mainProgram = name;
    };

  glibc = unpack "glibc" [ ] ". ${machine.script ./seal-loader.sh}";
  gcc-lib = unpack "gcc-lib" [ glibc ] "";
  zlib = unpack "zlib" [ glibc ] "";
  runtime = [
    glibc
    gcc-lib
    zlib
  ];
  support = unpack "support" runtime "";
  tool = name: unpack name (runtime ++ [ support ]);
  dropTriplet = ''
    cd $out/bin
    for program in ${machine.triplet}-*; do
      short=''${program#${machine.triplet}-}
      ln -s $program ''${short%-14}
    done
  '';

  # What each package links directly, beyond what every tool gets.
  needs = {
    audit = "libcap_ng";
    cairo = "fontconfig freetype glib libpng libx11 libxcb libxext libxrender";
    cmake = "brotli expat gnutls krb5 ldap-support libarchive libidn2 libunistring nettle";
    fontconfig = "expat freetype";
    freetype = "brotli bzip2 libpng";
    glib = "libffi libuuid";
    gnutls = "libidn2 libtasn1 libunistring nettle p11-kit";
    harfbuzz = "freetype glib text-support";
    krb5 = "keyutils";
    libGL = "libx11";
    libGLU = "libGL";
    libarchive = "archive-support";
    libgbm = "expat libdrm wayland";
    libgcrypt = "libgpg-error";
    libidn2 = "libunistring";
    libpq = "keyutils krb5 ldap-support";
    libpulseaudio = "audio-support dbus glib libsndfile libx11 libxcb";
    libsm = "libice libuuid";
    libsndfile = "audio-support";
    libusb1 = "udev";
    libx11 = "libxcb";
    libxcb = "libxau libxdmcp";
    libxcb-cursor = "libxcb libxcb-image libxcb-render-util";
    libxcb-image = "libxcb libxcb-util";
    libxcb-keysyms = "libxcb";
    libxcb-render-util = "libxcb";
    libxcb-util = "libxcb";
    libxcb-wm = "libxcb";
    libxcomposite = "libx11";
    libxcursor = "libx11 libxfixes libxrender";
    libxdamage = "libx11";
    libxext = "libx11";
    libxfixes = "libx11";
    libxft = "fontconfig freetype libx11 libxrender";
    libxi = "libx11 libxext";
    libxinerama = "libx11 libxext";
    libxkbcommon = "libxcb";
    libxkbfile = "libx11";
    libxrandr = "libx11 libxext libxrender";
    libxrender = "libx11";
    libxscrnsaver = "libx11 libxext";
    libxtst = "libx11 libxext";
    libxxf86vm = "libx11 libxext";
    linux-pam = "audit";
    nss = "nspr sqlite-support";
    p11-kit = "libffi";
    pango = "cairo fontconfig freetype glib harfbuzz text-support";
    redis = "redis-support";
    unixodbc = "libtool";
    wayland = "libffi";
    zbar = "dbus libx11 video-support";
  };
  postUnpack = {
    # nixpkgs' soname is libbz2.so.1. Debian's, libbz2.so.1.0, is only a link there.
    bzip2 = "patchelf --set-soname libbz2.so.1 $out/lib/libbz2.so.1.0.*";
    cmake = "mkdir $out/share; cp -a tree/usr/share/cmake-* $out/share";
    # In nixpkgs, libgbm's back ends are in the package mesa.
    libgbm = "rm -rf $out/lib/gbm";
    libpulseaudio = "patchelf --add-rpath $out/lib/pulseaudio $out/lib/libpulse*.so.*.*";
    tzdata = "mkdir $out/share; cp -a tree/usr/share/zoneinfo $out/share";
    xkeyboard-config = "mkdir -p $out/share/X11; cp -aL tree/usr/share/X11/xkb $out/share/X11";
  };
  needed =
    name: map (other: plain.${other}) (lib.optionals (needs ? ${name}) (lib.splitString " " needs.${name}));
  plain = lib.mapAttrs (
    name: _: unpack name (runtime ++ needed name ++ [ support ]) postUnpack.${name} or ""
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
    ;
  # QEMU is linked statically. Debian's package has an emulator for each of 30 architectures, and we need one.
  qemu = unpack "qemu" [ ] "find $out/bin ! -type d ! -name qemu-aarch64 -exec rm {} +";
  bash = tool "bash" "ln -s bash $out/bin/sh";
  gawk = tool "gawk" "ln -s mawk $out/bin/awk";
  which = tool "which" "ln -s which.gnu $out/bin/which";
  binutils = tool "binutils" dropTriplet;
  gcc = tool "gcc" ''
    for name in stdc++ gomp atomic quadmath; do
      ln -sf ${gcc-lib}/lib/lib$name.so.? $out/lib/gcc/${machine.triplet}/14/lib$name.so
    done
    ${dropTriplet}
  '';
}
