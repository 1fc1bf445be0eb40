# The library folders that any wheel may use, in place of the system libraries of other distributions. Only those
# that a wheel links or opens end up in its closure. The facts add further folders for individual packages.
{ lib, pkgs }:
let
  olderNames.xxhash = "xxHash";
  packageCalled =
    name:
    let
      olderName = olderNames.${name} or name;
    in
    if pkgs ? ${name} then
      [ pkgs.${name} ]
    else if pkgs ? ${olderName} then
      [ pkgs.${olderName} ]
    else
      lib.warn "wheelmoor names the library package `${name}`, which this nixpkgs lacks." [ ];
  directories =
    packages: lib.optionals pkgs.stdenv.hostPlatform.isLinux (map (package: "${lib.getLib package}/lib") packages);
  # The library folders of these attributes of nixpkgs.
  named = names: directories (lib.concatMap packageCalled names);

  baseSystem = lib.attrNames (lib.importTOML ../../../python/wheelmoor/builder/verdict/base_system.toml);
in
{
  inherit named;

  # Every wheel gets `basic`. It gets `usual` too, unless its facts mark it `headless`, as those of NVIDIA's wheels
  # do.
  basic = directories [
    pkgs.stdenv.cc.cc
    pkgs.zlib
  ];

  usual = named (lib.subtractLists [ "stdenv.cc.cc" "zlib" ] baseSystem) ++ named [
    # Beyond Debian's base system, a server usually has these.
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
    # A desktop usually has these too.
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
