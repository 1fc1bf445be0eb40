# A project's development shell. It runs no import checks, and only warns about a stale pin, so that neither stops
# anyone from entering it.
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
  wheelSet,
  selected, # The pin's packages that the shell is to have, as in lib/graph.nix.
  libraries,
  shellPackages,
  makeShellVenv, # Given some names and a description, an environment with those packages.
}:
let
  inherit (lib) filter;
  namesOf = map (package: package.name);

  # uv installs and rebuilds a local folder, so that editing it does not rebuild the shell. A local file that is
  # missing from `src` is also left for uv to install.
  isInstalledByUv = package: package.isLocal && (local.isFolder package || local.problemOf package != null);
  # The sandbox can't build a source that needs cargo, such as one whose back end is maturin. The user installs such
  # a package with `uv sync`.
  buildsRust = name: (factsFor { inherit name; }).buildsRust or false;
  needsCargo = package: lib.any buildsRust (lib.attrNames package.buildRequirements);
  installedByUv = filter isInstalledByUv selected;
  builtWithCargo = filter (package: !isInstalledByUv package && needsCargo package) selected;
  fromStore = filter (package: !isInstalledByUv package && !needsCargo package) selected;

  buildEnvironments = map wheelSet.buildEnvironmentOf (filter (package: package.isBuilt) installedByUv);
  tools = shellTools { buildVenvs = map (build: build.python) buildEnvironments; };
  allLibraries = lib.concatLists (lib.attrValues libraries);
  libraryFolders = map (drv: "${lib.getLib drv}/lib");
  basePython = programs.repairingPython python;

  environment = makeShellVenv (namesOf fromStore) {
    folders = libraryFolders (lib.concatMap (name: libraries.${name} or [ ]) (namesOf installedByUv));
    shell = {
      inherit (programs) hook;
      store = builtins.storeDir;
      pip = "${tools}/pip";
      tools = "${tools}/bin";
    };
  };

  # A package's direct_url.json, as PEP 610 has it. Without that, uv would install a git dependency again.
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
        path = wheelSet.wheels.${name};
        direct_url = directUrlOf wheelSet.graph.${name};
      });
      local = map (package: {
        inherit (package) name;
        location = local.folderOf package;
        is_editable = package.isEditable;
        build_tools = if package.isBuilt then (wheelSet.buildEnvironmentOf package).python else null;
      }) installedByUv;
      install_local = installLocal;
      left_to_uv = namesOf (builtWithCargo ++ filter (package: package.isLocal) fromStore);
      libraries = libraryFolders allLibraries;
    }
  );

  # A program that sets `variables`, and then runs the shell script `file`.
  script =
    name: variables: file:
    let
      assignment = variable: value: "${variable}=${lib.escapeShellArg "${value}"}";
    in
    lib.getExe (
      pkgs.writeShellScriptBin name ''
        ${lib.concatStringsSep "\n" (lib.mapAttrsToList assignment variables)}
        source ${file}
      ''
    );

  # The pin's path in the project, by which the shell finds the project's folder.
  pinFile =
    if local.pinInSrc != null then
      local.pinInSrc
    else if installedByUv == [ ] && builtins.isPath pins then
      baseNameOf pins # Without `src`, the pin's own folder stands for the project.
    else
      null;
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
    firstLocal = lib.optionalString (installedByUv != [ ]) (local.folderOf (lib.head installedByUv));
    projectFolder = local.projectFolder pin;
    venvName = "venv" + lib.optionalString (pin.otherVariant != null) "-${pin.otherVariant}";
    pythonVersion = lib.removePrefix "python" python.libPrefix;
  } ./enter-shell.sh;

  shellUv = programs.shellUvFor python;
  # Symlinks to uv and wheelmoor. If the wheelmoor package itself were an input of the shell, it would propagate its
  # Python dependencies.
  commands = pkgs.runCommand "wheelmoor-programs" { } ''
    mkdir -p $out/bin
    ln -s ${shellUv}/bin/* ${lib.getExe (pkgs.wheelmoor or wheelmoor)} $out/bin
  '';
  # tox and nox look for other Pythons by names such as python3.12. These are wrapper scripts because a Python
  # started through a symlink takes the link's folder for its home, and its venvs then find no standard library.
  otherPythons = map (
    other: pkgs.writeShellScriptBin other.executable ''exec ${other}/bin/${other.executable} "$@"''
  ) (builtins.tail shellUv.pythons);
  # A command that runs the `python` on PATH, which is the venv's.
  pythonCommand = name: arguments: pkgs.writeShellScriptBin name ''exec python ${arguments} "$@"'';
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
        (pythonCommand "pip" "-m pip")
      ]
      ++ lib.optional (wheelSet.graph ? torch) (pythonCommand "gpu-check" "${../../apps/gpu_check.py}");
    # Any package may be built here, as from a checkout, so each one's `libraries` are inputs.
    buildInputs = lib.unique (lib.concatMap (build: build.buildInputs) buildEnvironments ++ allLibraries);
    passthru = { inherit environment; };

    # If Poetry, a requirements file or `--without` has chosen the packages, `uv run` must not replace them.
    UV_NO_SYNC = lib.optionalString (!pin.isForUv || pin.without != [ ]) "1";
    UV_PYTHON_DOWNLOADS = "never";
    # stdenv would add $PWD/outputs/out/lib to the linker's flags, which breaks if $PWD has a space.
    NIX_NO_SELF_RPATH = true;
    hardeningDisable = [ "format" ]; # It refuses code that compiles elsewhere, such as `printf(text)`.

    shellHook = ''
      # Nix has put each tool's own Python packages on PYTHONPATH, where they would hide the pinned ones.
      unset PYTHONPATH
      unset SOURCE_DATE_EPOCH # Or Sphinx and others would take this year for 1980.
      [[ -n $UV_NO_SYNC ]] || unset UV_NO_SYNC
      # The store's environment goes on PATH only if the venv can't be made. Otherwise a package's
      # commands would still be there after `uv remove`.
      eval "$(${enter} || echo 'PATH=${environment}/bin:$PATH')"
    ''
    + lib.optionalString (stale.shellReport != null) ''
      if [[ -s ${stale.shellReport} ]]; then echo "warning: $(<${stale.shellReport})" >&2; fi
    '';
  }
) { }
