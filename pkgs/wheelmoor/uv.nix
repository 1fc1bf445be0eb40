# uv and uvx on Pythons from Nix. Their venvs are repaired as they are filled, in any folder.
{
  pkgs,
  hook,
  realUv,
}:
{
  pythons, # From python.nix. uv takes the first that fits.
  uv ? realUv,
}:
let
  inherit (pkgs) lib;
  inherit (pkgs.stdenv.hostPlatform) isLinux;
  versions = lib.concatMapStringsSep ", " (python: python.version) pythons;

  hooks =
    pkgs.runCommandCC "uv-hooks.so"
      {
        definitions = lib.concatStringsSep "\n" (
          lib.mapAttrsToList (name: text: "#define ${name} ${builtins.toJSON text}") {
            HOOK = hook;
            STORE = "${builtins.storeDir}/";
            PYTHONS_NOTE =
              "wheelmoor: this uv downloads no Python. It has ${versions} from Nix."
              + " Ask for one of those, as with `uv python pin`.";
          }
        );
      }
      ''
        echo "$definitions" >definitions.h
        $CC -O2 -s -shared -fPIC -pthread -include definitions.h ${./uv-hooks.c} -ldl -o $out
      '';

  # The script that stands for uv. It gives uv `subcommand` before the user's arguments.
  wrapper = subcommand: ''
    #!${pkgs.runtimeShell}
    wheelmoorPythons=${lib.makeBinPath pythons}
    wheelmoorCompilers=${pkgs.stdenv.cc}/bin
    wheelmoorHook=${hook}
    wheelmoorPreload=${lib.optionalString isLinux "${hooks}"}
    if [[ -n ''${WHEELMOOR_SHELL_PROJECT-} ]]; then
      wheelmoorOptionsWithValue=' @options@ '
      wheelmoorRealUv=${lib.getExe' uv "uv"}
      source ${./settings-are-old.sh}
      source ${./uv-in-a-shell.sh}
      settingsFor ${subcommand} "$@"
    fi
    source ${./uv.sh}
    exec ${lib.getExe' uv "uv"} ${subcommand} "$@"
  '';
in
pkgs.runCommand "wheelmoor-uv-${uv.version or "0"}"
  {
    uvScript = wrapper "";
    uvxScript = wrapper "tool uvx"; # Upstream's uvx does the same, but would bypass the wrapper.
    passthru = { inherit pythons; };
    meta = {
      description = "uv on Pythons from Nix, with venvs that work there";
      mainProgram = "uv";
    };
  }
  ''
    mkdir -p $out/bin
    options=$(${lib.getExe' uv "uv"} run --help | sed -nE 's/^ +((-.), )?(--[a-z-]+) <.*/\2 \3/p' | tr '\n' ' ')
    printf %s "''${uvScript/@options@/$options}" >$out/bin/uv
    printf %s "''${uvxScript/@options@/$options}" >$out/bin/uvx
    chmod +x $out/bin/*
  ''
