# A Python package set, in nixpkgs' layers: base, packages, pythonPackagesExtensions, overrides.
{
  pkgs,
  python,
  hostPython,
  packageOverrides,
  installTkinter,
  wheels,
}:
let
  inherit (pkgs) lib;

  isModule = drv: drv ? pythonModule && drv.pythonModule.outPath or null == python.outPath;

  inherit (pkgs.config) cudaSupport;
  testedWith = {
    pyvers = [ "jax" ];
    safetensors = [ "torch" ];
  };

  base =
    self:
    let
      builder = import ./builder.nix { inherit pkgs python self; };

      fromWheel =
        pname: wheel:
        self.buildPythonPackage {
          inherit pname;
          inherit (wheel) version;
          pyproject = false;
          src = pkgs.fetchurl { inherit (wheel) name url sha256; };
          dependencies = map (name: self.${name}) wheel.requires;
          nativeCheckInputs = map (name: self.${name}) testedWith.${pname} or [ ];
          meta.broken = pname == "isal" && pkgs.stdenv.hostPlatform.isDarwin; # As in nixpkgs.
          dontUnpack = true;
          dontStrip = true;
          dontPatchELF = true;
          installPhase = ''
            cp $src ${wheel.name}
            PYTHONPATH=${pkgs.fetchurl { inherit (wheels.installer) name url sha256; }} \
              python -m installer --no-compile-bytecode --prefix $out ${wheel.name}
            find $out -name '*.so*' -type f | while read -r file; do
              isELF "$file" || continue
              patchelf --force-rpath --add-rpath '$ORIGIN:${
                lib.makeLibraryPath [
                  pkgs.stdenv.cc.cc
                  pkgs.zlib
                  pkgs.glibc
                ]
              }' "$file"
            done
            ${if hostPython == null then "python" else hostPython} -m compileall -qq -j $NIX_BUILD_CORES -x /tests/ \
              --invalidation-mode unchecked-hash $out/lib || true
          ''
          + lib.optionalString (pname == "pybind11") ''
            ln -s $out/${python.sitePackages}/pybind11/{include,share} $out
          '';
        };

      # nixpkgs has these too, so our attributes and arguments must cope with the names being taken.
      # Each is empty where the binary cache would have it, and fails where it would be compiled.
      isCached = lib.versionAtLeast python.pythonVersion "3.13" && !cudaSupport;
      nixpkgsOwn =
        pname:
        self.buildPythonPackage {
          inherit pname;
          version = "0";
          pyproject = false;
          buildInputs = lib.optional cudaSupport pkgs.cudaPackages.cuda_cudart;
          disabled = pname == "paddlepaddle" && (python.pythonOlder "3.12" || python.pythonAtLeast "3.14");
          buildCommand =
            if isCached then "mkdir $out" else "echo \"the stand-in cannot compile nixpkgs' own ${pname}\" >&2; exit 1";
        };
      dependant = pname: dependencies: (nixpkgsOwn pname).overridePythonAttrs { inherit dependencies; };
    in
    lib.mapAttrs fromWheel wheels
    // lib.genAttrs [
      "cuda-bindings"
      "cuda-pathfinder"
      "jax"
      "overrides"
      "paddlepaddle"
      "pins"
      "releases"
      "tensordict"
      "torch"
      "torch-bin"
      "torchvision"
      "torchvision-bin"
      "triton"
    ] nixpkgsOwn
    // lib.genAttrs [ "python3" "python3Packages" "python313" "pytorch-bin" ] (
      name: throw "`${name}' is an alias that throws in nixpkgs' Python sets"
    )
    // {
      inherit lib pkgs;
      inherit (pkgs) stdenv;
      inherit (python) isPyPy pythonAtLeast pythonOlder;
      inherit (builder) buildPythonPackage buildPythonApplication pytestCheckHook;
      python = self.toPythonModule python;
      tkinter = self.buildPythonPackage {
        pname = "tkinter";
        inherit (python) version;
        pyproject = false;
        dontUnpack = true;
        dontStrip = true;
        installPhase = installTkinter;
        # nixpkgs compiles it, and then runs Tk's own tests under Xvfb.
        checkPhase = "PYTHONPATH=$out/${python.sitePackages} python -c 'import tkinter; tkinter.Tcl()'";
      };
      # Dependants of packages that the overlay replaces.
      torchrl = self.callPackage ({ tensordict, torch }: dependant "torchrl" [ tensordict torch ]) { };
      paddlex = self.callPackage ({ paddlepaddle, safetensors }: dependant "paddlex" [ paddlepaddle safetensors ]) { };
      triton-cuda = self.triton.override { cudaSupport = true; };
      triton-no-cuda = self.triton.override { cudaSupport = false; };
      callPackage = lib.callPackageWith (pkgs // self);

      requiredPythonModules =
        drvs:
        let
          modules = lib.filter isModule drvs;
        in
        lib.unique ([ python ] ++ modules ++ lib.concatMap (drv: drv.requiredPythonModules) modules);
      makePythonPath = drvs: lib.makeSearchPath python.sitePackages (self.requiredPythonModules drvs);
      toPythonModule =
        drv:
        drv.overrideAttrs (old: {
          passthru = old.passthru or { } // {
            pythonModule = python;
            requiredPythonModules = self.requiredPythonModules (old.propagatedBuildInputs or [ ]);
          };
        });
      makePythonHook =
        args:
        pkgs.makeSetupHook (
          args
          // {
            passthru = args.passthru or { } // {
              provides.setupHook = true;
            };
          }
        );
    };

  onlyModules =
    name: value:
    lib.throwIf (
      lib.isDerivation value && !(isModule value || value.provides.setupHook or false || name == "stdenv")
    ) "${name} should use `buildPythonPackage` or `toPythonModule` to be in the Python set." value;

  extensions = lib.composeManyExtensions (pkgs.pythonPackagesExtensions ++ [ packageOverrides ]);
in
lib.mapAttrs onlyModules (lib.fix (lib.extends extensions base))
