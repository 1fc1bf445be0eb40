# An environment as a container image. dockerTools gives the largest store paths layers of their own.
{ lib, pkgs }:
{
  name,
  environment,
  app,
  usesGpu,
}:
let
  user = "1000";
  home = "/home/app";
in
if !pkgs.stdenv.hostPlatform.isLinux then
  throw (
    "An image holds Linux programs."
    + " Build it for a Linux system of the pin, as in `nix build .#packages.x86_64-linux.image`."
  )
else
  pkgs.dockerTools.buildLayeredImage {
    inherit name;
    tag = "latest";
    contents = [
      pkgs.dockerTools.binSh
      pkgs.dockerTools.caCertificates
      pkgs.dockerTools.usrBinEnv
    ];
    extraCommands = ''
      mkdir -p tmp .${home} etc usr/share
      ln -s ${pkgs.tzdata}/share/zoneinfo usr/share/zoneinfo
      printf '%s\n' root:x:0:0::/root:/bin/sh app:x:${user}:${user}::${home}:/bin/sh >etc/passwd
      printf '%s\n' root:x:0: app:x:${user}: >etc/group
    '';
    fakeRootCommands = ''
      chmod 1777 tmp
      chown ${user}:${user} .${home}
    '';
    config = {
      Entrypoint = [ app.program ];
      User = "${user}:${user}";
      WorkingDir = home;
      Env = [
        "HOME=${home}"
        "LANG=C.UTF-8"
        "PATH=${environment}/bin:${pkgs.coreutils}/bin:/bin"
        "SSL_CERT_FILE=/etc/ssl/certs/ca-bundle.crt"
        "TZDIR=/usr/share/zoneinfo"
      ]
      # With these, NVIDIA's container toolkit mounts the driver.
      ++ lib.optionals usesGpu [
        "NVIDIA_DRIVER_CAPABILITIES=compute,utility"
        "NVIDIA_VISIBLE_DEVICES=all"
      ];
    };
  }
