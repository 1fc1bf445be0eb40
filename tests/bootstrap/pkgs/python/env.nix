# python.buildEnv: a tree of symbolic links, with wrapped programs.
{ pkgs, python }:
{
  extraLibs ? [ ],
  ignoreCollisions ? false,
  makeWrapperArgs ? [ ],
  postBuild ? "",
}:
let
  paths = toString (python.pkgs.requiredPythonModules extraLibs);

  # Of makeWrapper's options, only `--prefix VARIABLE : DIRECTORIES` is imitated.
  prefixes = pkgs.lib.concatMapStrings (
    number:
    let
      word = offset: pkgs.lib.elemAt makeWrapperArgs (4 * number + offset);
    in
    assert word 0 == "--prefix" && word 2 == ":";
    "${word 1}=${word 3}\${${word 1}:+:\$${word 1}} "
  ) (pkgs.lib.range 0 (pkgs.lib.length makeWrapperArgs / 4 - 1));

  env =
    pkgs.runCommand "${python.name}-env"
      {
        inherit (python) meta;
        inherit ignoreCollisions paths postBuild;
        allowSubstitutes = false;
        preferLocalBuild = true;
        passthru = python.passthru // {
          inherit python;
          interpreter = "${env}/bin/${python.executable}";
        };
      }
      ''
        ${python.interpreter} ${./merge_trees.py} $out $paths
        rm -rf $out/bin
        mkdir $out/bin
        for program in $(for path in $paths; do echo $path/bin/*; done); do
          [[ -x $program ]] || continue
          if [[ $program == ${python}/* ]]; then
            # Under the name that it was called by, so that a venv made from it is a venv.
            command="exec -a \"\$0\" $program"
          else
            command="NIX_PYTHONPREFIX=$out NIX_PYTHONPATH=$out/${python.sitePackages}"
            command+=" NIX_PYTHONEXECUTABLE=$out/bin/${python.executable} exec $program"
          fi
          printf '#!%s\n${prefixes}PYTHONNOUSERSITE=true %s "$@"\n' $SHELL "$command" >$out/bin/''${program##*/}
        done
        chmod +x $out/bin/*
        eval "$postBuild"
      '';
in
env
