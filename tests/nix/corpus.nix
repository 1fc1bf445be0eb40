# Other projects' wheels, built with no setting and then put to work. tests/flake/test_corpus.py
# builds these, and brings the model.
{
  nixpkgs ? <nixpkgs>,
  model ? null,
}:
let
  pkgs = import ./nixpkgs.nix nixpkgs;
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) aboutClosure envWith sandboxed;
  ps = pkgs.python313.pkgs;

  groups = lib.filter (name: builtins.pathExists (../corpus + "/${name}/wheels.json")) (
    lib.attrNames (builtins.readDir ../corpus)
  );
  environments = lib.genAttrs groups (name: ps.buildPinnedEnv { pins = ../corpus + "/${name}/wheels.json"; });
  run = python: group: "${python} ${../corpus/run.py} ${../corpus + "/${group}"}";

  alone = name: ps.buildPinnedWheel { pins = ../corpus/alone + "/${name}.json"; };
  use = name: group: "bare ${run (envWith [ (alone name) ]) group} ${lib.replaceStrings [ "-" ] [ "_" ] name}\n";
in
lib.mapAttrs (
  group: environment:
  sandboxed "corpus-${group}" ''
    bare GLOO_SOCKET_IFNAME=lo ${lib.optionalString (model != null) "MODEL=${/. + model}"} \
      ${run environment.interpreter group}
  ''
) environments
// {
  inherit environments;

  # As packages of the Python set.
  alone = sandboxed "corpus-alone" ''
    ${use "duckdb" "data"}
    ${use "opencv-python" "media"}
    ${use "psycopg" "databases"}
    ${use "timm" "torch"}
    ${use "tokenizers" "ml"}
    cat ${aboutClosure "only-used-libraries" (alone "tokenizers") "lacks 'libGL|libx11|glib$|ffmpeg'"}
    cat ${aboutClosure "manylinux-libraries" (alone "opencv-python") "holds libGL"}
  '';
}
