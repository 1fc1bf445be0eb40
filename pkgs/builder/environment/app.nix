# The flake app of a project. Nix can't know the project's commands before its wheel is built, so the app
# is a script that looks for them when it runs.
{ lib, pythonPackages }:
{
  environment,
  command, # The user's choice: a program, a list of a program and its arguments, or null.
  projectWheels, # The wheels of the project itself, without its dependencies.
}:
let
  words = lib.toList command;
  isWord = word: lib.isString word || builtins.isPath word || lib.isDerivation word;

  problem =
    if words == [ ] || !lib.all isWord words then
      ''`command` must be a name, such as "serve", or a list, such as [ "python" "-m" "app" ].''
    else if lib.isString command && builtins.match "[^/]*[[:space:]].*" command != null then
      ''`command` is not run by a shell. Give its words as a list, such as [ "python" "-m" "app" ].''
    else
      null;

  onlyCommandOrPython = ''
    shopt -s nullglob
    commands=(${lib.concatMapStringsSep " " (wheel: "${wheel}/bin/*") projectWheels})
    ((''${#commands[@]} == 1)) || commands=(${pythonPackages.python.executable})
    exec "${environment}/bin/''${commands[0]##*/}" "$@"
  '';

  # A name is looked up in the environment alone, so that a typo starts no program of the host.
  program = "${lib.head words}";
  path = if lib.hasInfix "/" program then program else "${environment}/bin/${program}";
  notFound = "error: `command` names ${program}, which is no command of the project or of its packages. They have:";
  chosenCommand = lib.throwIf (problem != null) problem ''
    if [[ ! -x ${lib.escapeShellArg path} ]]; then
      echo ${lib.escapeShellArg notFound} >&2
      cd ${environment}/bin && echo * >&2
      exit 127
    fi
    exec ${lib.escapeShellArgs ([ path ] ++ map (word: "${word}") (builtins.tail words))} "$@"
  '';
in
{
  type = "app";
  meta.description = "The project's command, or its Python if it has none or several";
  program = lib.getExe (
    pythonPackages.pkgs.writeShellScriptBin "run" ''
      # As under `uv run`, the commands of all its packages are found by name.
      export PATH=${environment}/bin''${PATH:+:$PATH}
      ${if command == null then onlyCommandOrPython else chosenCommand}
    ''
  );
}
