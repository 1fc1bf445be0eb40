# The part of wheelmoor that the hooks run. It is copied, not built, so only its code can change it.
{
  lib,
  pkgs,
  python,
  makePythonPath,
  installer,
  isal,
  packaging,
  pyelftools,
}:
let
  # No build uses these, so a change to them rebuilds no wheel.
  forPeople = [
    "doctor"
    "facts"
    "init"
    "pin"
    "pin_output"
    "pins"
    "venv"
  ];

  source = builtins.path {
    name = "source";
    path = ../python/wheelmoor;
    filter =
      path: _: !lib.elem (lib.removeSuffix ".py" (baseNameOf path)) (forPeople ++ [ "__pycache__" ]);
  };

  dependencies = [
    installer
    packaging
    pyelftools
  ]
  # It only makes unpacking faster, and nixpkgs' isa-l refuses aarch64-darwin.
  ++ lib.optional pkgs.stdenv.hostPlatform.isLinux isal;
in
pkgs.runCommand "wheelmoor-for-hooks"
  {
    passthru = { inherit dependencies; };
    meta.mainProgram = "wheelmoor";
  }
  ''
    mkdir -p $out/bin $out/libexec
    cp -r --no-preserve=mode ${source} $out/libexec/wheelmoor
    cp ${import ./host.nix { inherit pkgs; }} $out/libexec/wheelmoor/verify/host.json
    ${python.interpreter} -m compileall -q --invalidation-mode unchecked-hash $out/libexec
    for entry in wheelmoor:cli wheelmoor-hook:cli.hook; do
      substitute ${./launcher.in} $out/bin/''${entry%:*} \
        --subst-var-by entry ''${entry#*:} \
        --subst-var-by interpreter ${python.interpreter} \
        --subst-var-by modules $out/libexec:${makePythonPath dependencies} \
        --subst-var-by tools ""
    done
    chmod +x $out/bin/*
    $out/bin/wheelmoor repair --help >/dev/null
  ''
