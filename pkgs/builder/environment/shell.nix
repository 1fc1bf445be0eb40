# A project's development shell. It checks nothing, so that no failure keeps anyone out.
# Entering it fills an ordinary venv from the store: see python/wheelmoor/tools/shell.
{
  lib,
  pkgs,
  factsFor,
  programs,
  python,
  shellTools,
  uv,
  wheelmoor,
}:
{
  pin,
  pins,
  stale,
  local,
  scope,
  selected, # The pin's packages that the shell is to have, as in lib/graph.nix.
  libraries,
  shellPackages,
  venvWith, # Given some names and a description, an environment with those packages.
}:
let
  inherit (lib) filter;
  namesOf = map (package: package.name);

  # uv installs and rebuilds a local folder, so that no edit there changes the shell.
  isByUv = package: package.isLocal && (local.isFolder package || local.problemOf package != null);
  needsCargo = package: lib.any (name: (factsFor { inherit name; }).buildsRust or false) (lib.attrNames package.buildWheels);
  byUv = filter isByUv selected;
  leftToUv = filter (package: !isByUv package && needsCargo package) selected;
  fromStore = filter (package: !isByUv package && !needsCargo package) selected;

  inputs = map scope.inputsFor (filter (package: package.isBuilt) byUv);
  tools = shellTools { buildVenvs = map (input: input.python) inputs; };
  basePython = programs.repairingPython python;

  environment = venvWith (namesOf fromStore) {
    folders = map (package: "${lib.getLib package}/lib") (lib.concatMap (name: libraries.${name} or [ ]) (namesOf byUv));
    shell = {
      inherit (programs) hook;
      store = builtins.storeDir;
      pip = "${tools}/pip";
      tools = "${tools}/bin";
    };
  };

  # As an installer records it. By that, uv sees that the lock's package is there.
  directUrlOf =
    package:
    let
      subdirectory = lib.optionalAttrs (package.source.subdirectory or "." != ".") {
        inherit (package.source) subdirectory;
      };
    in
    if package.source.kind or null == "git" then
      subdirectory
      // {
        inherit (package.source) url;
        vcs_info = {
          vcs = "git";
          commit_id = package.source.rev;
          requested_revision = package.source.ref or null;
        };
      }
    else if package.isDirectUrl then
      subdirectory
      // {
        inherit (package) url;
        archive_info = { };
      }
    else
      null;

  installLocal = script "install-local" { uv = lib.getExe uv; } ./install-local.sh;
  description = pkgs.writeText "shell.json" (
    builtins.toJSON {
      inherit environment;
      python = "${basePython}/bin/${python.executable}";
      site = python.sitePackages;
      markers = {
        python_version = lib.versions.majorMinor python.version;
        python_full_version = python.version;
      };
      folder = local.projectFolder pin;
      pin = if pins ? format then "the pin" else baseNameOf pins;
      pin_file = pinFile;
      pinned = lib.genAttrs (namesOf fromStore) (name: {
        path = scope.wheels.${name};
        direct_url = directUrlOf scope.graph.${name};
      });
      local = map (package: {
        inherit (package) name;
        location = local.folderOf package;
        is_editable = package.isEditable;
        build_tools = if package.isBuilt then (scope.inputsFor package).python else null;
      }) byUv;
      install_local = installLocal;
      left_to_uv = namesOf (leftToUv ++ filter (package: package.isLocal) fromStore);
      libraries = map (package: "${lib.getLib package}/lib") (lib.concatLists (lib.attrValues libraries));
    }
  );

  script =
    name: variables: file:
    lib.getExe (
      pkgs.writeShellScriptBin name ''
        ${lib.concatStringsSep "\n" (lib.mapAttrsToList (name: value: "${name}=${lib.escapeShellArg "${value}"}") variables)}
        source ${file}
      ''
    );

  # Without `src`, the pin's own folder stands for the project.
  pinFile = if local.pinInSrc != null then local.pinInSrc else if byUv == [ ] && builtins.isPath pins then baseNameOf pins else null;
  enter = script "enter-shell" {
    inherit description installLocal shellUv;
    inherit (programs) hook;
    inherit (python) sitePackages;
    settingsAreOld = ../../wheelmoor/settings-are-old.sh;
    coreutils = "${pkgs.coreutils}/bin";
    store = builtins.storeDir;
    staleReport = toString stale.shellReport;
    pin = toString pinFile;
    pinHash = lib.optionalString (pinFile != null) (builtins.hashFile "sha256" pins);
    firstLocal = lib.optionalString (byUv != [ ]) (local.folderOf (lib.head byUv));
    projectFolder = local.projectFolder pin;
    venvName = "venv" + lib.optionalString (pin.otherVariant != null) "-${pin.otherVariant}";
    pythonVersion = lib.removePrefix "python" python.libPrefix;
  } ./enter-shell.sh;

  # Only the programs: as inputs of the shell, they would bring wheelmoor's own Python packages.
  shellUv = programs.quickUvFor python;
  commands = pkgs.runCommand "wheelmoor-programs" { } ''
    mkdir -p $out/bin
    ln -s ${shellUv}/bin/* ${lib.getExe (pkgs.wheelmoor or wheelmoor)} $out/bin
  '';
  # tox and nox look for other Pythons by names such as python3.12. Through a link, a Python would
  # take the link's folder for its home, and its venvs would find no standard library.
  otherPythons = map (
    other: pkgs.writeShellScriptBin other.executable ''exec ${other}/bin/${other.executable} "$@"''
  ) (builtins.tail shellUv.pythons);
  inVenv = name: words: pkgs.writeShellScriptBin name ''exec python ${words} "$@"'';
in
lib.makeOverridable (
  {
    packages ? [ ],
  }:
  pkgs.mkShell {
    packages =
      packages
      ++ shellPackages
      ++ otherPythons
      ++ [
        commands
        tools
        (inVenv "pip" "-m pip")
      ]
      ++ lib.optional (scope.graph ? torch) (inVenv "gpu-check" "${../../apps/gpu_check.py}");
    buildInputs = lib.concatMap (input: input.buildInputs) inputs;
    passthru = { inherit environment; };

    # Where another tool or Nix has chosen packages, uv must not choose again.
    UV_NO_SYNC = lib.optionalString (!pin.isForUv || pin.without != [ ]) "1";
    UV_PYTHON_DOWNLOADS = "never";
    # stdenv would give the linker a folder below the current one, and split its name at a space.
    NIX_NO_SELF_RPATH = true;

    shellHook = ''
      # Nix has put each tool's own Python packages there, where they would hide the pinned ones.
      unset PYTHONPATH
      unset SOURCE_DATE_EPOCH # Or Sphinx and others would take this year for 1980.
      [[ -n $UV_NO_SYNC ]] || unset UV_NO_SYNC
      # Only if the venv can't be made is the store's used. Its commands would outlive a `uv remove`.
      eval "$(${enter} || echo 'PATH=${environment}/bin:$PATH')"
    ''
    + lib.optionalString (stale.shellReport != null) ''
      if [[ -s ${stale.shellReport} ]]; then echo "warning: $(<${stale.shellReport})" >&2; fi
    '';
  }
) { }
