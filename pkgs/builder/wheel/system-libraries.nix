# What a wheel may take from the system, by attribute of nixpkgs. Repair refers only to those that
# a wheel links or names. The facts add others for single projects.
{ lib, pkgs }:
let
  olderNames.xxhash = "xxHash";
  packageCalled =
    name:
    let
      known = lib.filter (name: pkgs ? ${name}) ([ name ] ++ lib.optional (olderNames ? ${name}) olderNames.${name});
    in
    if known == [ ] then
      lib.warn "wheelmoor names the library package `${name}`, which this nixpkgs lacks." [ ]
    else
      [ pkgs.${lib.head known} ];
  directories = packages: lib.optionals pkgs.stdenv.hostPlatform.isLinux (map (package: "${lib.getLib package}/lib") packages);
  named = names: directories (lib.concatMap packageCalled names);

  baseSystem = lib.attrNames (lib.importTOML ../../../python/wheelmoor/builder/verdict/base_system.toml);
in
rec {
  inherit named;

  # All that a wheel gets if its facts call it `headless`.
  basic = directories [
    pkgs.stdenv.cc.cc
    pkgs.zlib
  ];

  usual = named (lib.subtractLists [ "stdenv.cc.cc" "zlib" ] baseSystem) ++ named [
    # A server usually has these too,
    "brotli"
    "dbus"
    "expat"
    "file"
    "glib"
    "krb5"
    "libarchive"
    "libpng"
    "libusb1"
    "ncurses"
    "numactl"
    "sqlite"
    # and a desktop these.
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
