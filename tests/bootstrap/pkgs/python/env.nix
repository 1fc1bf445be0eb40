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

  # Of makeWrapper's options, only `--prefix PATH : DIRECTORIES` is imitated.
  onPath = pkgs.lib.optionalString (makeWrapperArgs != [ ]) (
    assert toString makeWrapperArgs == "--prefix PATH : ${pkgs.lib.last makeWrapperArgs}";
    "PATH=${pkgs.lib.last makeWrapperArgs}:$PATH "
  );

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
          printf '#!%s\n${onPath}PYTHONNOUSERSITE=true %s "$@"\n' $SHELL "$command" >$out/bin/''${program##*/}
        done
        chmod +x $out/bin/*
        eval "$postBuild"
      '';
in
env
