# What a project's developers use beside its environment: `shell`, `check` and `app`.
{
  lib,
  pythonPackages,
  hookPrograms,
  uv,
  pin,
  pins,
  stale,
  src,
  local,
  scope,
  names, # The environment's members.
  folders, # Those of them that are built from a folder of `src`.
  editable, # Those of the folders that are the user's own code.
  environmentWith, # Given names of members and further packages, an environment.
  shellEnvironmentWith, # Given further packages, one without the editable members and with no check.
}:
let
  inherit (pythonPackages) pkgs python;
  eachLine = lib.concatMapStringsSep "\n";

  # The editable members are installed as the shell is entered, into a folder that this variable
  # names. So no edit of theirs changes the shell, and one that breaks them can't lock anyone out.
  findsEditable = pythonPackages.toPythonModule (
    pkgs.runCommand "wheelmoor-editable" { } ''
      mkdir -p $out/${python.sitePackages}
      echo 'import os, site; "WHEELMOOR_EDITABLE" in os.environ and site.addsitedir(os.environ["WHEELMOOR_EDITABLE"])' \
        >$out/${python.sitePackages}/wheelmoor-editable.pth
    ''
  );
  forShell = shellEnvironmentWith (lib.optional (editable != [ ]) findsEditable);
  installEditable = pkgs.writeShellScriptBin "install-editable" ''
    PATH=${lib.makeBinPath [ pkgs.coreutils uv ]}:$PATH
    python=${forShell.interpreter}
    pin=${lib.escapeShellArg (toString local.pinInSrc)}
    pinHash=${lib.optionalString (local.pinInSrc != null) (builtins.hashFile "sha256" pins)}
    sitePackages=${python.sitePackages}
    source ${./editable.sh} ${
      lib.escapeShellArgs (
        lib.concatMap (member: [
          (local.folderOf member)
          member.version
          "${(scope.inputsFor member).python}"
        ]) editable
      )
    }
  '';

  shell =
    {
      packages ? [ ],
    }:
    pkgs.mkShell {
      packages = [ forShell ] ++ packages;
      buildInputs = lib.concatMap (member: (scope.inputsFor member).buildInputs) editable;
      shellHook = ''
        # Nix has put each tool's own Python packages there, where they would hide the pinned ones.
        unset PYTHONPATH WHEELMOOR_EDITABLE
        export PATH=${forShell}/bin:$PATH
      ''
      + lib.optionalString (stale.problem != null) ''
        echo ${lib.escapeShellArg "warning: ${stale.problem}"} >&2
      ''
      + lib.optionalString (stale.report != null) ''
        if [[ -s ${stale.report} ]]; then echo "warning: $(<${stale.report})" >&2; fi
      ''
      + lib.optionalString (editable != [ ]) ''
        if wheelmoorPrefix=$(${lib.getExe installEditable}); then
          export WHEELMOOR_EDITABLE=$wheelmoorPrefix/${python.sitePackages} PATH=$wheelmoorPrefix/bin:$PATH
        fi
        unset wheelmoorPrefix
      '';
    };

  environment = environmentWith names [ ];
  forTests = environmentWith names (lib.optional (!lib.elem "pytest" names) pythonPackages.pytest);
  own = lib.filter (member: local.folderOf member == "." || member.source.project or false) folders;
in
{
  shell = lib.makeOverridable shell { };

  check = import ./in-source.nix { inherit pkgs; } {
    name = "project-tests";
    src = lib.throwIf (src == null) "An environment's `check` runs the tests in `src`. Give buildPinnedEnv `src = ./.;`." local.tree;
    nativeBuildInputs = [ forTests ];
    dontBuild = true;
    doCheck = true;
    checkPhase = ''
      export HOME=$(mktemp -d)
      unset PYTHONPATH
      ${eachLine (
        member:
        "${hookPrograms}/wheelmoor-unshadow --site=${scope.wheels.${member.name}}/${python.sitePackages} --source=${lib.escapeShellArg (local.folderOf member)}"
      ) folders}
      cd ${lib.escapeShellArg (local.projectFolder pin)}
      runHook preCheck
      flags=()
      concatTo flags pytestFlags
      # With status 5 it found no tests. Building the environment has imported every package.
      ${forTests.interpreter} -m pytest "''${flags[@]}" || (($? == 5))
      runHook postCheck
    '';
    installPhase = "touch $out";
  };

  # Only the built wheel knows the project's commands.
  app = {
    type = "app";
    meta.description = "The project's command if it has just one, or else its Python";
    program = lib.getExe (
      pkgs.writeShellScriptBin "run" ''
        shopt -s nullglob
        commands=(${lib.concatMapStringsSep " " (member: "${scope.wheels.${member.name}}/bin/*") own})
        ((''${#commands[@]} == 1)) || commands=(${python.executable})
        exec "${environment}/bin/''${commands[0]##*/}" "$@"
      ''
    );
  };
}
