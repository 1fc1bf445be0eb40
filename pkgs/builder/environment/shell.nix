# A project's development shell. It checks nothing, so that no failure keeps anyone out.
{
  lib,
  pythonPackages,
  uv,
  wheelmoor,
}:
{
  pin,
  pins,
  stale,
  local,
  scope,
  editable, # The members that are the user's own code.
  environmentWith, # Given further packages, an environment without the editable members.
}:
let
  inherit (pythonPackages) pkgs python;

  # The editable members are installed as the shell is entered, into a venv in the project. So no
  # edit of theirs changes the shell. This package lets the store's Python find them there.
  startup = pythonPackages.toPythonModule (
    pkgs.runCommand "wheelmoor-shell" { } ''
      mkdir -p $out/${python.sitePackages}/wheelmoor_shell-0.dist-info
      cd $out/${python.sitePackages}
      { cat ${./shell_site.py}; echo "start()"; } >_wheelmoor_shell.py
      ${python.interpreter} -m compileall -q --invalidation-mode unchecked-hash _wheelmoor_shell.py
      echo 'import _wheelmoor_shell' >_wheelmoor_shell.pth
      cd *.dist-info
      printf 'Metadata-Version: 2.1\nName: wheelmoor-shell\nVersion: 0\n' >METADATA
      printf '[pytest11]\nwheelmoor-shell = _wheelmoor_shell\n' >entry_points.txt
    ''
  );
  environment = environmentWith [ startup ];

  # Without `src`, the pin's own folder stands for the project.
  pinFile = if local.pinInSrc != null then local.pinInSrc else if editable == [ ] && builtins.isPath pins then baseNameOf pins else null;
  variables = {
    inherit environment;
    inherit (python) interpreter sitePackages;
    store = builtins.storeDir;
    pin = toString pinFile;
    pinHash = lib.optionalString (pinFile != null) (builtins.hashFile "sha256" pins);
    stateFolder = lib.removePrefix "./" "${local.projectFolder pin}/.wheelmoor";
    venvName = "venv" + lib.optionalString (pin.otherVariant != null) "-${pin.otherVariant}";
  };
  enter = pkgs.writeShellScriptBin "enter-shell" ''
    PATH=${lib.makeBinPath [ pkgs.coreutils pkgs.findutils uv ]}:$PATH
    ${lib.concatStringsSep "\n" (lib.mapAttrsToList (name: value: "${name}=${lib.escapeShellArg "${value}"}") variables)}
    set -- ${
      lib.escapeShellArgs (
        lib.concatMap (member: [
          (local.folderOf member)
          member.version
          "${(scope.inputsFor member).python}"
        ]) editable
      )
    }
    source ${./enter-shell.sh}
  '';

  # Only the programs: as inputs of the shell, they would bring wheelmoor's own Python packages.
  programs = pkgs.runCommand "wheelmoor-programs" { } ''
    mkdir -p $out/bin
    ln -s ${uv}/bin/* ${lib.getExe (pkgs.wheelmoor or wheelmoor)} $out/bin
  '';
  gpuCheck = pkgs.writeShellScriptBin "gpu-check" ''exec ${environment.interpreter} ${../../apps/gpu_check.py} "$@"'';
in
lib.makeOverridable (
  {
    packages ? [ ],
  }:
  pkgs.mkShell {
    packages = [ environment ] ++ packages ++ [ programs ] ++ lib.optional (scope.graph ? torch) gpuCheck;
    buildInputs = lib.concatMap (member: (scope.inputsFor member).buildInputs) editable;

    # `uv add` and `uv run` leave installing to Nix.
    UV_NO_SYNC = "1";
    UV_PYTHON_DOWNLOADS = "never";

    shellHook = ''
      # Nix has put each tool's own Python packages there, where they would hide the pinned ones.
      unset PYTHONPATH WHEELMOOR_EDITABLE
      if wheelmoorVenv=$(${lib.getExe enter}); then
        export VIRTUAL_ENV=$wheelmoorVenv UV_PROJECT_ENVIRONMENT=$wheelmoorVenv UV_PYTHON=$wheelmoorVenv
        export WHEELMOOR_EDITABLE=$wheelmoorVenv/${python.sitePackages} PATH=$wheelmoorVenv/bin:$PATH
      fi
      unset wheelmoorVenv
      export PATH=${environment}/bin:$PATH
    ''
    + lib.optionalString (stale.problem != null) ''
      echo ${lib.escapeShellArg "warning: ${stale.problem}"} >&2
    ''
    + lib.optionalString (stale.shellReport != null) ''
      if [[ -s ${stale.shellReport} ]]; then echo "warning: $(<${stale.shellReport})" >&2; fi
    '';
  }
) { }
