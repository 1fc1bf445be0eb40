# A pinned Hugging Face model, as the arguments of Model in models_runtime.py.
#
# Each file is a download of its own, since the hub states a hash only for single files. They are
# copied into one store path, which is then one layer of an image.
{ lib, pkgs }:
fetchArgs: name: record:
let
  inherit (lib.strings) sanitizeDerivationName;

  noToken =
    "error: the model ${name} is gated or private. Set HF_TOKEN."
    + " If Nix has a daemon, set it in the daemon's environment.";

  # curl reads the token from its environment, so the token appears in no file and on no command line. `netrcPhase`
  # is set partly because fetchurl verifies the server's certificate only when it is given one.
  withToken = usersArgs: {
    netrcImpureEnvVars = usersArgs.netrcImpureEnvVars or [ ] ++ [ "HF_TOKEN" ];
    netrcPhase = ''
      if [[ -z ''${HF_TOKEN-} ]]; then
        echo ${lib.escapeShellArg noToken} >&2
        exit 1
      fi
      touch netrc
    '';
    curlOptsList = usersArgs.curlOptsList or [ ] ++ [
      "--variable"
      "%HF_TOKEN"
      "--expand-oauth2-bearer"
      "{{HF_TOKEN:trim}}"
    ];
  };

  fetch =
    path: file:
    let
      usersArgs = lib.toFunction fetchArgs {
        inherit name;
        inherit (file) url;
      };
    in
    pkgs.fetchurl (
      {
        name = sanitizeDerivationName "model-${baseNameOf path}";
        inherit (file) url sha256;
      }
      // usersArgs
      // lib.optionalAttrs (record.needs_token or false) (withToken usersArgs)
    );

  # transformers reads a model's commit from this part of its files' paths.
  snapshot = "snapshots/${record.commit}";

  files =
    pkgs.runCommand (sanitizeDerivationName "model-${name}")
      {
        __structuredAttrs = true;
        preferLocalBuild = true;
        inherit snapshot;
        downloads = lib.mapAttrs (path: file: "${fetch path file}") record.files;
      }
      ''
        for path in "''${!downloads[@]}"; do
          install -D -m 444 "''${downloads[$path]}" "$out/$snapshot/$path"
        done
      '';
in
{
  inherit (record) commit;
  folder = "${files}/${snapshot}";
  revision = record.request.revision or "main";
  info = builtins.intersectAttrs {
    library_name = null;
    pipeline_tag = null;
  } record;
}
