# What a wheel may take from the system, by attribute of nixpkgs. Repair refers only to those that
# a wheel links or names. The facts add others for single projects.
{ lib, pkgs }:
let
  packageCalled =
    name:
    lib.warnIf (!pkgs ? ${name}) "wheelmoor names the library package `${name}`, which this nixpkgs lacks." (
      lib.optional (pkgs ? ${name}) pkgs.${name}
    );
  directories = packages: lib.optionals pkgs.stdenv.hostPlatform.isLinux (map (package: "${lib.getLib package}/lib") packages);
  named = names: directories (lib.concatMap packageCalled names);
in
{
  inherit named;

  # All that a wheel gets if its facts call it `headless`.
  basic = directories [
    pkgs.stdenv.cc.cc
    pkgs.zlib
  ];

  usual = named [
    # Any Ubuntu has these,
    "brotli"
    "bzip2"
    "dbus"
    "expat"
    "file"
    "glib"
    "krb5"
    "libarchive"
    "libffi"
    "libpng"
    "libusb1"
    "libuuid"
    "libxcrypt-legacy"
    "ncurses"
    "numactl"
    "openssl"
    "sqlite"
    "udev"
    "xz"
    "zstd"
    # and any desktop these.
    "alsa-lib"
    "cairo"
    "fontconfig"
    "freetype"
    "harfbuzz"
    "libGL"
    "libGLU"
    "libdrm"
    "libgbm"
    "libice"
    "libpulseaudio"
    "libsm"
    "libsndfile"
    "libtool"
    "libx11"
    "libxcb"
    "libxcb-cursor"
    "libxcb-image"
    "libxcb-keysyms"
    "libxcb-render-util"
    "libxcb-util"
    "libxcb-wm"
    "libxcomposite"
    "libxcursor"
    "libxdamage"
    "libxext"
    "libxfixes"
    "libxft"
    "libxi"
    "libxinerama"
    "libxkbcommon"
    "libxkbfile"
    "libxrandr"
    "libxrender"
    "libxscrnsaver"
    "libxtst"
    "libxxf86vm"
    "nspr"
    "nss"
    "pango"
    "vulkan-loader"
    "wayland"
  ];
}
