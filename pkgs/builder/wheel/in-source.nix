# A wrapper around mkDerivation that runs a project's build or tests in its source tree. It provides three things
# that such code assumes: CA certificates, file dates from 1980 on, and substitutes for /usr/bin/env and /bin/bash.
{ pkgs, hookPrograms }:
attrs:
let
  certificates = "${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt";

  usualPrograms = pkgs.runCommand "usual-programs" { } ''
    mkdir -p $out/bin $out/usr/bin
    for folder in $out/bin $out/usr/bin; do
      ln -s ${pkgs.coreutils}/bin/env ${pkgs.bash}/bin/bash $folder
    done
  '';
in
pkgs.stdenv.mkDerivation (
  {
    # stdenv would point these at a file that does not exist, and then httpx can't make a client.
    SSL_CERT_FILE = certificates;
    NIX_SSL_CERT_FILE = certificates;

    # Files from the store are dated 1970, and a zip archive holds no date before 1980.
    # The second of January is in 1980 in every time zone.
    postUnpack = ''
      find "$sourceRoot" ! -newermt 1980-01-02 -exec touch --no-dereference --date=1980-01-02 {} +
    '';

    # The sandbox has no /usr/bin/env or /bin/bash, so shebang lines are rewritten to use `usualPrograms`. This
    # happens after patchPhase, so that the user's patches still match the original lines.
    inherit usualPrograms;
    configurePhase = ''
      runHook preConfigure
      ${hookPrograms}/wheelmoor-script-lines redirect ${usualPrograms} .
      runHook postConfigure
    '';

    hardeningDisable = [ "format" ]; # It refuses code that compiles elsewhere, such as `printf(text)`.
    dontFixup = true;
  }
  // attrs
)
