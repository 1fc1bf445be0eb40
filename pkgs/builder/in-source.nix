# mkDerivation for running a project's own code in its source: its build, or its tests.
# That code expects two things of any machine that stdenv does not give it.
{ pkgs }:
attrs:
let
  certificates = "${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt";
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

    dontConfigure = true;
    dontFixup = true;
  }
  // attrs
)
