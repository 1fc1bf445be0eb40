# The part of wheelmoor that a build runs. Only the folders that it needs are copied, so that a change in
# python/wheelmoor/tools rebuilds no wheel.
{
  lib,
  pkgs,
  python,
  makePythonPath,
  installer,
  isal,
  packaging,
  pyelftools,
  tomli,
  # Whether to include what pinned wheels need. The three public hooks do without.
  withBuilder,
}:
let
  folders = [ "core" ] ++ lib.optional withBuilder "builder";
  root = toString ../python/wheelmoor;

  source = builtins.path {
    name = "source";
    path = ../python/wheelmoor;
    filter =
      path: _:
      baseNameOf path != "__pycache__"
      && (path == "${root}/__init__.py" || lib.any (folder: lib.hasPrefix "${root}/${folder}" path) folders);
  };

  dependencies = [
    packaging
    pyelftools
  ]
  ++ lib.optionals withBuilder [
    installer
    tomli
  ]
  # isal only makes unpacking faster, and nixpkgs' isa-l refuses aarch64-darwin.
  ++ lib.optional (withBuilder && pkgs.stdenv.hostPlatform.isLinux) isal;

  # Each program, with the module whose `main` it calls.
  programs = {
    wheelmoor-hook = if withBuilder then "builder.hook" else "core.hook";
    wheelmoor-unshadow = "core.unshadow.command";
  }
  // lib.optionalAttrs withBuilder {
    wheelmoor-lfs = "builder.source.lfs";
    wheelmoor-stale = "builder.environment.stale";
    wheelmoor-script-lines = "builder.source.shebangs";
    wheelmoor-source-advice = "builder.source.advice";
  };
in
pkgs.runCommand (if withBuilder then "wheelmoor-builder" else "wheelmoor-hooks")
  { passthru = { inherit dependencies; }; }
  ''
    mkdir -p $out/bin $out/libexec
    cp -r --no-preserve=mode ${source} $out/libexec/wheelmoor
    cp ${import ./host.nix { inherit pkgs; }} $out/libexec/wheelmoor/core/verify/host.json
    ${python.interpreter} -m compileall -q --invalidation-mode unchecked-hash $out/libexec
    ${lib.concatMapStrings (name: ''
      substitute ${./launcher.in} $out/bin/${name} \
        --subst-var-by entry ${programs.${name}} \
        --subst-var-by interpreter ${python.interpreter} \
        --subst-var-by modules $out/libexec:${makePythonPath dependencies} \
        --subst-var-by tools ""
    '') (lib.attrNames programs)}
    chmod +x $out/bin/*
    $out/bin/wheelmoor-unshadow --help >/dev/null
  ''
