# uv and uvx on Pythons from Nix. Their venvs are repaired as they are filled, in any folder.
{
  pkgs,
  hook,
  realUv,
  repairingPython,
}:
{
  pythons, # uv takes the first that fits.
  uv ? realUv,
}:
let
  inherit (pkgs) lib;
  inherit (pkgs.stdenv.hostPlatform) isLinux;
  list = lib.concatMapStringsSep ", ";

  hooks =
    pkgs.runCommandCC "uv-hooks.so"
      {
        definitions = lib.concatStringsSep "\n" (
          lib.mapAttrsToList (name: text: "#define ${name} ${builtins.toJSON text}") {
            HOOK = hook;
            STORE = "${builtins.storeDir}/";
            PYTHONS_NOTE = "wheelmoor: this uv downloads no Python. It has ${
              list (python: (python.python or python).version) pythons
            } from Nix. Ask for one of those, as with `uv python pin`.";
          }
        );
      }
      ''
        echo "$definitions" >definitions.h
        $CC -O2 -s -shared -fPIC -pthread -include definitions.h ${./uv-hooks.c} -ldl -o $out
      '';

  start =
    words:
    ''
      #!${pkgs.runtimeShell}
      export UV_PYTHON_SEARCH_PATH=''${UV_PYTHON_SEARCH_PATH-${lib.makeBinPath (map repairingPython pythons)}}
      export UV_PYTHON_DOWNLOADS=''${UV_PYTHON_DOWNLOADS-never} UV_PYTHON_PREFERENCE=''${UV_PYTHON_PREFERENCE-only-system}
      # NixOS has no compiler on PATH, and a package with no wheel may need one.
      export PATH=''${PATH:+$PATH:}${pkgs.stdenv.cc}/bin
      # A project's shell has settings for uv: see python/wheelmoor/tools/shell/builds.py.
      if [[ -n ''${WHEELMOOR_UV_SETTINGS-} ]]; then
        export XDG_CONFIG_DIRS=$WHEELMOOR_UV_SETTINGS:''${XDG_CONFIG_DIRS:-/etc/xdg}
      fi
    ''
    + lib.optionalString isLinux ''
      export LD_PRELOAD=${hooks}''${LD_PRELOAD:+:$LD_PRELOAD}
    ''
    + ''
      exec ${lib.getExe' uv "uv"} ${words} "$@"
    '';
in
pkgs.runCommand "wheelmoor-uv-${uv.version or "0"}"
  {
    uvScript = start "";
    uvxScript = start "tool uvx"; # As uvx itself does, but that would start the real uv.
    meta = {
      description = "uv on Pythons from Nix, with venvs that work there";
      mainProgram = "uv";
    };
  }
  ''
    mkdir -p $out/bin
    printf %s "$uvScript" >$out/bin/uv
    printf %s "$uvxScript" >$out/bin/uvx
    chmod +x $out/bin/*
  ''
