# The variables that an environment's Python and commands get, each with the folders that go first.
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

  # A fact may say that a project finds some of its `libraries`' files through a variable.
  ofMember =
    member:
    lib.mapAttrs (
      _: folder: map (package: "${lib.getLib package}/${folder}") (withPropagated libraries.${member.name} or [ ])
    ) member.facts.searchPaths or { };

  lists = builtins.zipAttrsWith (_: lib.concatLists) (
    [ { PATH = lib.optional (programs != [ ]) (lib.makeBinPath programs); } ] ++ map ofMember members
  );
in
lib.mapAttrs (_: lib.concatStringsSep ":") (lib.filterAttrs (_: folders: folders != [ ]) lists)
