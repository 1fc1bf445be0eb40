# A strict imitation of dockerTools. It makes no image, but a folder with what one would be made of:
# `config.json`, the top layer as `root`, and the `owners` that fakeRootCommands gave.
{ pkgs }:
let
  inherit (pkgs) lib;
  link =
    path: target: pkgs.runCommand (baseNameOf path) { } "mkdir -p $out/${dirOf path}; ln -s ${target} $out/${path}";
  configKeys = [ "Cmd" "Entrypoint" "Env" "ExposedPorts" "Labels" "StopSignal" "User" "Volumes" "WorkingDir" ];
in
{
  binSh = link "bin/sh" "${pkgs.bash}/bin/bash";
  usrBinEnv = link "usr/bin/env" "${pkgs.coreutils}/bin/env";
  caCertificates = link "etc/ssl/certs/ca-bundle.crt" "${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt";

  buildLayeredImage = lib.makeOverridable (
    {
      name,
      tag ? null,
      contents ? [ ],
      config ? { },
      extraCommands ? "",
      fakeRootCommands ? "",
      maxLayers ? 100,
    }:
    assert lib.subtractLists configKeys (lib.attrNames config) == [ ] && maxLayers > 1;
    pkgs.runCommand "${name}.tar.gz"
      {
        inherit contents extraCommands fakeRootCommands;
        description = builtins.toJSON { inherit config name tag; };
      }
      ''
        mkdir -p $out/root
        printf %s "$description" >$out/config.json
        cd $out/root
        for path in $contents; do cp -rs --no-preserve=mode $path/* .; done
        eval "$extraCommands"
        chown() { echo chown "$@" >>$out/owners; }
        chmod() { echo chmod "$@" >>$out/owners; }
        (eval "$fakeRootCommands")
        unset -f chown chmod
      ''
  );
}
