# The variables that an environment's Python gets, each with the folders that go first if they exist.
{ lib }:
{
  members,
  libraries,
  programs,
}:
let
  withPropagated =
    packages:
    let
      item = package: {
        inherit package;
        key = builtins.unsafeDiscardStringContext package.drvPath;
      };
    in
    map ({ package, ... }: package) (
      builtins.genericClosure {
        startSet = map item packages;
        operator = { package, ... }: map item (lib.filter lib.isDerivation package.propagatedBuildInputs or [ ]);
      }
    );

  # A propagated input is a `dev` output, which lib.getLib would return as it is.
  runtimeOutputs = package: lib.optional (package ? lib) package.lib ++ [ package.out or package ];

  # A fact may say that a project finds some of its `libraries`' files through a variable.
  ofMember =
    member:
    lib.mapAttrs (
      _: folder:
      map (output: "${output}/${folder}") (lib.concatMap runtimeOutputs (withPropagated libraries.${member.name} or [ ]))
    ) member.facts.searchPaths or { };
in
builtins.zipAttrsWith (_: lib.concatLists) (
  [ { PATH = map (package: "${lib.getBin package}/bin") programs; } ] ++ map ofMember members
)
