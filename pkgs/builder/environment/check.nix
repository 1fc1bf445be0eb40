# A project's tests: pytest, in the sandbox, on the installed packages.
{
  lib,
  pythonPackages,
  hookPrograms,
  inSource,
}:
{
  pin,
  src,
  local,
  scope,
  folders, # The members that are built from a folder of `src`.
  environment, # It has pytest.
  tests, # buildPinnedEnv's argument.
}:
let
  inherit (pythonPackages) pkgs python;
in
inSource {
  name = "project-tests";
  src = lib.throwIf (src == null) "An environment's `check` runs the tests in `src`. Give buildPinnedEnv `src = ./.;`." local.tree;
  # Tests take these programs for granted, and stdenv lacks them.
  nativeBuildInputs = [
    environment
    pkgs.gitMinimal
    pkgs.less
    pkgs.which
  ];
  dontBuild = true;
  doCheck = true;
  hadTestsWhenPinned = pin.hasTests;
  checkPhase = ''
    interpreter=${environment.interpreter}
    unshadow=${hookPrograms}/wheelmoor-unshadow
    projectFolder=${lib.escapeShellArg (local.projectFolder pin)}
    set -- ${
      lib.escapeShellArgs (
        lib.concatMap (member: [
          (local.folderOf member)
          "${scope.wheels.${member.name}}/${python.sitePackages}"
        ]) folders
      )
    }
    source ${./run-tests.sh}
  '';
  installPhase = "touch $out";
}
