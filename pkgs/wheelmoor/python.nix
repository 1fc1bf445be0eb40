# A Python that repairs each venv which is made from it, whatever tool fills that venv.
#
# Python takes the folder above its executable's as its prefix, if the standard library is there. So this package has a
# copy of the executable, links to everything else, and a sitecustomize module in the standard library's folder. Every
# venv imports that module, whereas it would not see one in the base Python's site-packages.
{ pkgs, hook }:
{ withTkinter }:
given: # An interpreter, or an environment from withPackages.
let
  inherit (pkgs) lib;
  python = given.python or given;
  library = dirOf python.sitePackages;
  inherit (import ../builder { inherit pkgs python; }) isCached;
in
if !pkgs.stdenv.hostPlatform.isLinux then
  given // { inherit (python) version; } # Wheels need no repair there.
else
  pkgs.runCommand "${python.name}-repairing"
    {
      passthru = {
        inherit (python) executable libPrefix sitePackages version;
      };
      meta.mainProgram = python.executable;
    }
    (
      ''
        mkdir -p $out/bin $out/${library}/__pycache__
        cp ${python.interpreter} $out/bin/${python.executable}
        ln -s ${python.executable} $out/bin/python3
        ln -s ${python.executable} $out/bin/python

        for folder in "" bin/ lib/ ${library}/ ${library}/__pycache__/; do
          for path in ${given}/$folder*; do
            if [[ $path != */nix-support && ! -e $out/$folder''${path##*/} ]]; then ln -s $path $out/$folder; fi
          done
        done

        cd $out/${library}
      ''
      # nixpkgs splits tkinter off the standard library, into a package of its own.
      + lib.optionalString (withTkinter && isCached && python.pkgs.tkinter != null) ''
        ln -s ${python.pkgs.tkinter}/${python.sitePackages}/*tkinter* .
      ''
      + ''
        # Without this marker, pip or uv run by root would install into the store.
        rm -f EXTERNALLY-MANAGED
        printf '%s\n' '[externally-managed]' 'Error=This Python is in the Nix store. Install into a venv.' \
          >EXTERNALLY-MANAGED

        ${hook} write-fallback . ${python.interpreter}
        substitute ${./sitecustomize.py} sitecustomize.py \
          --subst-var-by hook ${hook} --subst-var-by site ${python.sitePackages}
        ${python.interpreter} -m compileall -q --invalidation-mode unchecked-hash sitecustomize.py _wheelmoor_*.py
      ''
    )
