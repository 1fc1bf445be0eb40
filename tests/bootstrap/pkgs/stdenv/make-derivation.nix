# stdenv.mkDerivation, with nixpkgs' refusals of unfree, broken and unsupported packages.
{
  lib,
  stdenv,
  config,
}:
let
  inherit (builtins) isFunction;
  inherit (stdenv.hostPlatform) system;

  isUnfree = attrs: lib.any (licence: !licence.free) (lib.toList (attrs.meta.license or [ ]));

  refusal =
    attrs:
    let
      meta = attrs.meta or { };
      allowed =
        config.allowUnfree or false
        || lib.elem (lib.getName attrs) config.allowUnfreePackages or [ ]
        || (config.allowUnfreePredicate or (_: false)) attrs;
    in
    if isUnfree attrs && !allowed then
      "has an unfree license. Allow it with config.allowUnfree or config.allowUnfreePredicate."
    else if meta.broken or false then
      "is marked as broken."
    else if !lib.elem system (meta.platforms or [ system ]) then
      "is not available on the requested hostPlatform ${system}."
    else
      null;

  build =
    attrs: overrideAttrs:
    let
      name = lib.strings.sanitizeDerivationName attrs.name or "${attrs.pname}-${attrs.version}";
      outputs = attrs.outputs or [ "out" ];
      inputs = key: map (x: if lib.isDerivation x then lib.getDev x else x) (attrs.${key} or [ ]);
      checkInputs =
        check: installCheck:
        lib.optionals (attrs.doCheck or false) (inputs check)
        ++ lib.optionals (attrs.doInstallCheck or false) (inputs installCheck);

      drv = derivation (
        removeAttrs attrs [
          "checkInputs"
          "env"
          "hardeningDisable"
          "installCheckInputs"
          "meta"
          "nativeCheckInputs"
          "nativeInstallCheckInputs"
          "passthru"
        ]
        // (if attrs.__structuredAttrs or false then { env = attrs.env or { }; } else attrs.env or { })
        // {
          inherit
            name
            outputs
            stdenv
            system
            ;
          __ignoreNulls = true;
          # Of nixpkgs' hardening, the stand-in has the one flag that makes a compilation fail.
          NIX_HARDENING_ENABLE = if lib.elem "format" attrs.hardeningDisable or [ ] then "" else null;
          builder = stdenv.shell;
          args =
            attrs.args or [
              "-e"
              ./builder.sh
            ];
          nativeBuildInputs =
            inputs "nativeBuildInputs" ++ checkInputs "nativeCheckInputs" "nativeInstallCheckInputs";
          buildInputs = inputs "buildInputs" ++ checkInputs "checkInputs" "installCheckInputs";
          propagatedBuildInputs = inputs "propagatedBuildInputs";
        }
      );

      guard = lib.throwIf (refusal attrs != null) "Package ‘${name}’ ${refusal attrs}";
      common =
        drv
        // lib.genAttrs outputs (output: select output // { outputSpecified = true; })
        // {
          inherit overrideAttrs;
          meta = attrs.meta or { } // {
            unfree = isUnfree attrs;
            available = refusal attrs == null;
          };
          passthru = attrs.passthru or { };
        }
        // attrs.passthru or { };
      select =
        output:
        common
        // {
          outputName = output;
          drvPath = guard drv.drvPath;
          outPath = guard drv.${output}.outPath;
        };
    in
    select (lib.head outputs);

  mkDerivation =
    args:
    let
      attrsFor = if isFunction args then args else _: args;
      attrs = attrsFor (attrs // { finalPackage = package; });
      package = build attrs (
        change:
        mkDerivation (
          final:
          let
            old = attrsFor final;
            once = if isFunction change then change old else change;
          in
          old // (if isFunction once then change final old else once)
        )
      );
    in
    package;
in
mkDerivation
