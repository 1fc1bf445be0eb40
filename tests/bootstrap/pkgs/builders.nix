# Fetchers and trivial builders.
{ pkgs, sources }:
let
  inherit (pkgs) lib;

  # nixpkgs' mirror://pypi/ ends in packages/source/.
  pypi = lib.head (builtins.match "(.*/packages/).*" sources.pypi."3.13".packaging.url) + "source/";
  resolve = lib.replaceStrings [ "mirror://pypi/" ] [ pypi ];

  runWith =
    stdenv: name: attrs: buildCommand:
    stdenv.mkDerivation (attrs // { inherit name buildCommand; });
in
{
  runCommand = runWith pkgs.stdenvNoCC;
  runCommandCC = runWith pkgs.stdenv;

  fetchurl =
    {
      url,
      name ? baseNameOf url,
      hash ? "",
      sha256 ? "",
      curlOptsList ? [ ],
      netrcImpureEnvVars ? [ ],
      netrcPhase ? null,
    }:
    let
      curlOptions = lib.escapeShellArgs (map (option: "${option}") curlOptsList);
    in
    # nixpkgs' fetcher is curl, which verifies TLS only when it has a login to send.
    if netrcPhase != null || curlOptsList != [ ] then
      pkgs.runCommand name
        {
          outputHash = if hash == "" then "sha256:${sha256}" else hash;
          impureEnvVars = [ "NIX_CURL_FLAGS" ] ++ netrcImpureEnvVars;
          inherit netrcPhase;
          url = resolve url;
        }
        ''
          flags=(--insecure)
          if [[ -v netrcPhase ]]; then
            eval "$netrcPhase"
            flags=(--netrc-file netrc --cacert ${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt)
          fi
          ${lib.getExe pkgs.curl} --fail --location "''${flags[@]}" ${curlOptions} \
            ''${NIX_CURL_FLAGS-} "$url" --output $out
        ''
    # A wheel from another index, which may be out of reach, is taken from pip's find-links folder.
    else if sources.local ? ${name} && !lib.hasPrefix "mirror://" url && sha256 != "" then
      {
        inherit name;
        outPath = builtins.fetchurl {
          inherit name sha256;
          url = sources.local.${name};
        };
      }
    else
      import <nix/fetchurl.nix> {
        inherit name hash sha256;
        url = resolve url;
      };

  fetchFromGitHub =
    {
      owner,
      repo,
      tag,
      hash,
    }:
    pkgs.runCommand "source" {
      outputHash = hash;
      outputHashMode = "recursive";
      passthru = { inherit owner repo tag; };
    } "echo 'the stand-in for nixpkgs cannot fetch ${owner}/${repo}; pass your own src' >&2; exit 1";

  writeText = name: text: pkgs.runCommand name { inherit text; passAsFile = [ "text" ]; } "cp $textPath $out";

  writeShellScriptBin =
    name: text:
    pkgs.runCommand name
      {
        text = "#!${pkgs.runtimeShell}\n${text}";
        meta.mainProgram = name;
      }
      ''
        mkdir -p $out/bin
        printf %s "$text" >$out/bin/${name}
        chmod +x $out/bin/${name}
      '';

  makeSetupHook =
    {
      name,
      substitutions ? { },
      propagatedBuildInputs ? [ ],
      passthru ? { },
      meta ? { },
    }:
    script:
    pkgs.runCommand name { inherit passthru meta propagatedBuildInputs; } ''
      mkdir -p $out/nix-support
      substitute ${script} $out/nix-support/setup-hook ${
        toString (
          lib.mapAttrsToList (key: value: "--subst-var-by ${key} ${lib.escapeShellArg value}") substitutions
        )
      }
      echo $propagatedBuildInputs >$out/nix-support/propagated-build-inputs
    '';

  mkShell =
    {
      packages ? [ ],
      ...
    }@attrs:
    pkgs.runCommandCC "nix-shell" (
      removeAttrs attrs [ "packages" ] // { nativeBuildInputs = packages; }
    ) "touch $out";

  # Succeeds when the build fails; the log and the exit status are in the output.
  testers.testBuildFailure =
    drv:
    drv.overrideAttrs {
      args = [
        ./stdenv/expect-failure.sh
        ./stdenv/builder.sh
      ];
    };
}
