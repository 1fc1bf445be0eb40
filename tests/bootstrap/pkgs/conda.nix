# conda-forge's packages, moved into the store. Their C runtime comes from Debian's instead.
{
  pkgs,
  debian,
  machine,
  sources,
}:
let
  inherit (pkgs) lib;

  fetch =
    package:
    let
      name = lib.replaceStrings [ "!" ] [ "-" ] package.name;
    in
    if lib.elem (baseNameOf (dirOf package.url)) [ machine.condaPlatform "noarch" ] then
      pkgs.fetchurl {
        inherit name;
        inherit (package) url sha256;
      }
    else
      pkgs.runCommand name { } "echo 'the stand-in has no ${name} for ${machine.system}' >&2; exit 1";

  unwanted = [
    "_openmp_mutex"
    "ca-certificates"
    "ld_impl_${machine.condaPlatform}"
    "libgcc"
    "libgcc-ng"
    "libgomp"
    "libzlib"
    "tk"
  ];
in
rec {
  # Shell code that puts the files of `packages` into $out.
  extract = packages: ''
    mkdir -p $out
    for package in ${toString (map fetch packages)}; do
      ${debian.unzip}/bin/unzip -p $package 'pkg-*' | ${debian.zstd}/bin/zstd -d | tar -x -C $out
    done
    chmod -R u+w $out
  '';

  # Shell code that does the same, and then points the files at our loader and at `libraries`.
  unpack = packages: libraries: ''
    ${extract packages}
    rm -rf $out/{share/man,share/doc,man,ssl,compiler_compat,${lib.removeSuffix "-linux" machine.system}-conda*}
    find $out -xtype l -delete
    find $out -type f \( -perm -100 -o -name '*.so*' \) | while read -r file; do
      isELF "$file" || continue
      patchelf --remove-rpath "$file"
      patchelf --set-rpath $out/lib:${lib.makeLibraryPath (libraries ++ debian.runtime)} "$file"
      patchelf --shrink-rpath "$file"
      if patchelf --print-interpreter "$file" &>/dev/null; then
        patchelf --set-interpreter ${debian.glibc}/lib/${machine.loader} "$file"
      fi
    done
  '';

  library =
    name: package: needs:
    pkgs.runCommand name { } (
      unpack [ package ] needs
      + "rm -rf $out/bin"
      # As in nixpkgs, OpenSSL looks for certificates in /etc/ssl. Slashes keep the path's length.
      + lib.optionalString (name == "openssl") ''

        crypto=$(realpath $out/lib/libcrypto.so)
        old=$(grep -aoE '/[[:graph:]]*_placehold[_a-z]*' $crypto | sed -n 1p)
        sed -i "s|$old|/etc$(tr -c / / < <(printf %s "''${old:4}"))|g" $crypto
      ''
      # Only PulseAudio keeps a library in a folder of its own.
      + lib.optionalString (
        name == "pulseaudio-client"
      ) "; patchelf --add-rpath $out/lib/pulseaudio $out/lib/libpulse*.so.*.*"
    );

  # A library that finds its data by a compiled-in prefix. Slashes keep the prefix's length.
  libraryWithData =
    name: package: needs:
    pkgs.runCommand name { } (
      unpack [ package ] needs
      + ''
        rm -rf $out/bin
        for file in $(find $out/lib -maxdepth 1 -type f -name '*.so*'); do
          old=$(grep -aoE '/[[:alnum:]_./-]*_placehold[_a-z]*' $file | sed -n 1p) || continue
          sed -i "s|$old|$out$(printf %s "''${old:''${#out}}" | tr -c / /)|g" $file
        done
      ''
    );

  # What `spec` needs apart from `own`, each in a store path of its own, as in nixpkgs.
  support =
    spec: own:
    let
      all = lib.mapAttrs (name: package: library name package (needs package)) packages;
      # Only font packages still come as .tar.bz2, and those are not needed.
      packages = lib.filterAttrs (_: package: lib.hasSuffix ".conda" package.name) (
        removeAttrs sources.conda.${spec} (own ++ unwanted)
      );
      nodes = package: map (key: { inherit key; }) (lib.filter (name: packages ? ${name}) package.requires);
      needs =
        package:
        map (node: all.${node.key}) (
          lib.genericClosure {
            startSet = nodes package;
            operator = node: nodes packages.${node.key};
          }
        );
    in
    lib.attrValues all;

  program =
    spec: postUnpack:
    let
      name = lib.head (builtins.split "=" spec);
    in
    pkgs.runCommand name { meta.mainProgram = name; } (
      unpack [ sources.conda.${spec}.${name} ] (support spec [ name ]) + postUnpack
    );
}
