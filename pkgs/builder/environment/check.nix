# A project's own test command, in the sandbox, on the installed packages.
{
  lib,
  pythonPackages,
  hookPrograms,
  runInSource,
}:
{
  pin,
  src,
  local,
  wheelSet,
  folderPackages, # The packages that are built from a folder of `src`.
  environment, # The project's environment, with pytest added.
  tests, # buildPinnedEnv's argument.
}:
let
  inherit (pythonPackages) pkgs python;

  command = tests.command or null;
  programs = tests.programs or [ ];
  env = tests.env or { };

  unknown = lib.attrNames (removeAttrs tests [ "command" "env" "programs" ]);
  isValue = value: lib.isString value || builtins.isInt value || builtins.isPath value || lib.isDerivation value;
  badNames = lib.filter (name: builtins.match "[A-Za-z_][A-Za-z0-9_]*" name == null) (lib.attrNames env);
  badValues = lib.attrNames (lib.filterAttrs (_: value: !isValue value) env);
  problem =
    if src == null then
      "An environment's `check` runs the tests in `src`. Give buildPinnedEnv `src = ./.;`."
    else if !builtins.isAttrs tests || lib.isDerivation tests then
      ''`tests` must be a set, such as { command = "pytest -x"; }.''
    else if unknown != [ ] then
      "`tests` has no setting named ${toString unknown}. It takes command, programs and env."
    else if command != null && (!lib.isString command || builtins.match "[[:space:]]*" command != null) then
      ''`tests.command` must be a string with a shell command, such as "pytest -x".''
    else if !lib.isList programs || !lib.all lib.isDerivation programs then
      "`tests.programs` must be a list of packages, such as [ pkgs.redis ]."
    else if !builtins.isAttrs env || lib.isDerivation env then
      ''`tests.env` must be a set of variables, such as { DEBUG = "1"; }.''
    else if badNames != [ ] then
      "`tests.env` has `${lib.head badNames}`, which is no variable's name. Use letters, digits and underscores."
    else if badValues != [ ] then
      ''`tests.env.${lib.head badValues}` must be a string, a number, a path or a package, such as "1".''
    else
      null;

  # Tests take these for granted, and stdenv lacks them.
  usualPrograms = [
    pkgs.gitMinimal
    pkgs.less
    pkgs.which
  ];
  path = lib.makeBinPath ([ environment ] ++ programs ++ usualPrograms);

  # Only integers go through toString. A path is interpolated, because toString would not copy it into the store.
  assignment = name: value: "${name}=${if builtins.isInt value then toString value else value}";

  unshadow = package: ''
    unshadow ${hookPrograms}/wheelmoor-unshadow ${lib.escapeShellArg (local.folderOf package)} \
      ${wheelSet.wheels.${package.name}}/${python.sitePackages}
  '';

  settings = pkgs.writeText "tests.json" (
    builtins.toJSON {
      inherit command;
      bash = pkgs.runtimeShell;
      pins_pytest = wheelSet.graph ? pytest;
      had_tests = pin.hasTests;
    }
  );
in
lib.throwIf (problem != null) problem (runInSource {
  name = "project-tests";
  src = local.cleanSrc;

  preConfigurePhases = [ "replaceSourcePhase" ];
  replaceSourcePhase = ''
    source ${./run-tests.sh}
    projectFolder=${lib.escapeShellArg (local.projectFolder pin)}
    ${lib.concatMapStrings unshadow folderPackages}
  '';

  dontBuild = true;
  doCheck = true;
  checkPhase = ''
    imitateCi ${environment} ${path} ${lib.escapeShellArgs (lib.mapAttrsToList assignment env)}
    runTests ${environment.interpreter} -I ${./run_tests.py} ${settings}
  '';
  installPhase = "touch $out";
})
