# Search paths for an environment's Python: variables such as PATH, each with the folders to put first.
{ lib }:
{
  packages, # The pinned packages in the environment.
  libraries,
  programs,
}:
let
  withPropagated =
    drvs:
    let
      item = drv: {
        inherit drv;
        key = builtins.unsafeDiscardStringContext drv.drvPath;
      };
    in
    map ({ drv, ... }: drv) (
      builtins.genericClosure {
        startSet = map item drvs;
        operator = { drv, ... }: map item (lib.filter lib.isDerivation drv.propagatedBuildInputs or [ ]);
      }
    );

  # lib.getLib won't do here. A propagated input is a `dev` output, and it would return that unchanged.
  runtimeOutputs = drv: lib.optional (drv ? lib) drv.lib ++ [ drv.out or drv ];

  # PyGObject finds the typelibs of the user's `libraries.pygobject` through GI_TYPELIB_PATH. The fact
  # `searchPaths` names such variables, each with its subfolder.
  searchPathsOf =
    package:
    let
      outputs = lib.concatMap runtimeOutputs (withPropagated libraries.${package.name} or [ ]);
    in
    lib.mapAttrs (_: folder: map (output: "${output}/${folder}") outputs) package.facts.searchPaths or { };
in
builtins.zipAttrsWith (_: lib.concatLists) (
  [ { PATH = map (drv: "${lib.getBin drv}/bin") programs; } ] ++ map searchPathsOf packages
)
