# One CPython, with `pkgs` and `withPackages`.
{
  pkgs,
  conda,
  sources,
  hostPython, # Another interpreter to compile the bytecode with, or null.
}:
pythonVersion:
let
  inherit (pkgs) lib;

  spec = "python=${pythonVersion}";
  own = lib.filterAttrs (name: _: lib.hasSuffix "python" name) sources.conda.${spec};
  support = conda.support spec (lib.attrNames own);
  executable = "python${pythonVersion}";
  sitePackages = "lib/${executable}/site-packages";
  bytecodePython = if hostPython == null then "$out/bin/${executable}" else hostPython;

  # As in nixpkgs, tkinter is left out of the interpreter, and is a package of the set.
  tk = conda.libraryWithData "tk" sources.conda.${spec}.tk [ pkgs.libx11 ];
  installTkinter = ''
    (
      out=$PWD/python
      ${conda.extract [ own.python ]}
    )
    mkdir -p $out/${sitePackages}
    cp -r python/lib/${executable}/{tkinter,lib-dynload/_tkinter*} $out/${sitePackages}
    find $out -name '*.pyc' -delete
    patchelf --set-rpath ${tk}/lib $out/${sitePackages}/_tkinter*
  '';
in
lib.makeOverridable (
  {
    packageOverrides ? _: _: { },
    self ? null,
  }:
  let
    python = pkgs.stdenvNoCC.mkDerivation {
      pname = "python3";
      inherit (own.python) version;
      meta.mainProgram = executable;

      buildCommand = conda.unpack (lib.attrValues own) support + ''
        find $out/bin ! -type d ! -name python ! -name python3 ! -name ${executable} -delete
        find $out/lib -name '*.pyc' -delete -o -name '_tkinter*' -delete
        rm -rf $out/lib/python3.1 $out/lib/${executable}/{test,idlelib,tkinter,turtledemo}

        sed -i -E -e "s#/[^ '\"=:,]*_placehold[_a-z]*#$out#g" -e 's#-B [^ ]*compiler_compat##g' \
          $out/lib/${executable}/_sysconfigdata*.py $(find $out/lib/pkgconfig -type f -name 'python*')
        # As in nixpkgs, extensions are compiled with debugging information.
        sed -i -E "s#^( *'CFLAGS': ')#\1-g #" $out/lib/${executable}/_sysconfigdata*.py
        mkdir -p $out/share
        ln -s ${lib.findFirst (package: package.name == "tzdata") null support}/share/zoneinfo $out/share
        cp ${./sitecustomize.py} $out/${sitePackages}/sitecustomize.py
        ${bytecodePython} -m compileall -qq -f -j $NIX_BUILD_CORES \
          --invalidation-mode unchecked-hash $out/lib/${executable} || true

        mkdir $out/nix-support
        cat >$out/nix-support/setup-hook <<'EOF'
        addPythonPath() { addToSearchPath PYTHONPATH "$1/${sitePackages}"; }
        addEnvHooks "$hostOffset" addPythonPath
        export PYTHONHASHSEED=0 PYTHONNOUSERSITE=1
        EOF
      '';

      passthru = {
        inherit executable pythonVersion sitePackages;
        implementation = "cpython";
        libPrefix = executable;
        interpreter = "${python}/bin/${executable}";
        isPyPy = false;
        pythonAtLeast = lib.versionAtLeast pythonVersion;
        pythonOlder = lib.versionOlder pythonVersion;
        pythonOnBuildForHost = python;
        pkgs = import ./set.nix {
          inherit
            pkgs
            python
            hostPython
            packageOverrides
            installTkinter
            ;
          wheels = sources.pypi.${pythonVersion};
        };
        buildEnv = lib.makeOverridable (import ./env.nix { inherit pkgs python; }) { };
        withPackages = select: python.buildEnv.override { extraLibs = select python.pkgs; };
      };
    };
  in
  python
) { }
