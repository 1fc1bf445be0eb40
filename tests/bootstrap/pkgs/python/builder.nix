# buildPythonPackage and its hooks.
{
  pkgs,
  python,
  self,
}:
let
  inherit (pkgs) lib;

  hook =
    name: propagatedBuildInputs: substitutions:
    self.makePythonHook {
      inherit name propagatedBuildInputs;
      substitutions = substitutions // {
        inherit (python) interpreter sitePackages;
      };
    } (./. + "/${name}.sh");

  commonHook = hook "common-hook" [ ] { };
  wheelHook = hook "wheel-hook" [ self.wheel ] {
    tools = self.makePythonPath [
      self.build
      self.installer
    ];
    checkRequirements = "${./check_requirements.py}";
  };

  toDerivation =
    namePrefix:
    {
      pyproject ? null,
      format ? null,
      dependencies ? [ ],
      build-system ? [ ],
      ...
    }@attrs:
    let
      name = namePrefix + attrs.name or "${attrs.pname}-${attrs.version}";
      viaWheel = format == "wheel" || pyproject == true;
      sameInterpreter = map (
        input:
        lib.throwIf (
          (input.pythonModule.outPath or python.outPath) != python.outPath
        ) "Python version mismatch: ${name} depends on ${input.name}" input
      );
    in
    assert lib.assertMsg ((pyproject == null) != (format == null)) "set `pyproject` or `format`";
    assert lib.assertMsg (!attrs ? pytestFlagsArray) "pytestFlagsArray is gone; use pytestFlags";
    assert lib.assertMsg (!attrs ? stdenv) "use buildPythonPackage.override { stdenv = …; }";
    assert lib.assertMsg (
      !viaWheel || !attrs ? pythonRelaxDeps
    ) "the stand-in has no pythonRelaxDeps";
    removeAttrs attrs [
      "build-system"
      "checkInputs"
      "checkPhase"
      "dependencies"
      "disabled"
      "format"
      "nativeCheckInputs"
      "optional-dependencies"
      "pyproject"
    ]
    // {
      inherit name;
      strictDeps = true;
      wheelIsGiven = format == "wheel";
      outputs = attrs.outputs or [ "out" ] ++ lib.optional viaWheel "dist";
      nativeBuildInputs = [
        python
        commonHook
      ]
      ++ lib.optional viaWheel wheelHook
      ++ attrs.nativeBuildInputs or [ ]
      ++ build-system;
      buildInputs = sameInterpreter (attrs.buildInputs or [ ]);
      propagatedBuildInputs = sameInterpreter (attrs.propagatedBuildInputs or [ ] ++ dependencies) ++ [
        python
      ];
      doCheck = false;
      doInstallCheck = attrs.doCheck or true;
      installCheckPhase = attrs.checkPhase or null;
      installCheckInputs = attrs.checkInputs or [ ];
      nativeInstallCheckInputs = attrs.nativeCheckInputs or [ ];
      postFixup = "wrapPythonPrograms\n" + attrs.postFixup or "";
      passthru = {
        inherit build-system dependencies;
        disabled = attrs.disabled or false;
      }
      // attrs.passthru or { };
    };

  makeBuilder =
    namePrefix: finish: args:
    let
      attrsFor = if builtins.isFunction args then args else _: args;
      package = finish (pkgs.stdenv.mkDerivation (final: toDerivation namePrefix (attrsFor final)));
      overrideAttrs = change: makeBuilder namePrefix (drv: (finish drv).overrideAttrs change) args;
      overridePythonAttrs =
        change:
        makeBuilder namePrefix finish (
          final: attrsFor final // (if builtins.isFunction change then change (attrsFor final) else change)
        );
    in
    lib.extendDerivation (lib.throwIf package.disabled
      "${package.name} not supported for interpreter ${python.executable}"
      true
    ) { inherit overrideAttrs overridePythonAttrs; } package;
in
{
  buildPythonPackage = makeBuilder "${python.libPrefix}-" self.toPythonModule;
  buildPythonApplication = makeBuilder "" (drv: drv);
  pytestCheckHook = hook "pytest-hook" [ self.pytest ] { };
}
