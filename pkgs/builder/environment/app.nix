# The flake app of a project. Only the built wheel knows the project's commands.
{ lib, pythonPackages }:
{
  environment,
  wheels, # Those of the project itself.
}:
{
  type = "app";
  meta.description = "The project's command if it has just one, or else its Python";
  program = lib.getExe (
    pythonPackages.pkgs.writeShellScriptBin "run" ''
      shopt -s nullglob
      commands=(${lib.concatMapStringsSep " " (wheel: "${wheel}/bin/*") wheels})
      ((''${#commands[@]} == 1)) || commands=(${pythonPackages.python.executable})
      # As under `uv run`, the commands of all its packages are found by name.
      export PATH=${environment}/bin''${PATH:+:$PATH}
      exec "${environment}/bin/''${commands[0]##*/}" "$@"
    ''
  );
}
