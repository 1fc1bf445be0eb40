# What the files in `directory` say about one wheel. Needs only `lib`. The keys are in
# docs/maintainers/facts.md, and python/wheelmoor/tools/facts reads them in the same way.
#
#   factsFor { name = "torch"; version = "2.16.0"; system = "x86_64-linux"; traits = [ "cuda" ]; }
{ lib }:
directory:
let
  inherit (import ./names.nix { inherit lib; }) familyOf matchesAny;

  conditions = [
    "before"
    "local"
    "projects"
    "since"
    "systems"
    "when"
  ];

  # A file's top level is a case, and so is each edit.
  casesOf =
    file:
    let
      asCase =
        edit:
        lib.filterAttrs (key: _: lib.elem key conditions) edit // { edits = [ (removeAttrs edit conditions) ]; };
    in
    map (case: { inherit (file) projects; } // case) (
      [
        (removeAttrs file [
          "case"
          "edit"
        ])
      ]
      ++ file.case or [ ]
      ++ map asCase file.edit or [ ]
    );

  cases = map (case: case // { isFor = matchesAny case.projects; }) (
    lib.concatMap (file: casesOf (lib.importTOML (directory + "/${file}"))) (
      lib.filter (lib.hasSuffix ".toml") (lib.attrNames (builtins.readDir directory))
    )
  );

  nothing =
    lib.genAttrs [
      "alsoLicenses"
      "edits"
      "exclude"
      "excused"
      "gives"
      "imports"
      "largeLibraries"
      "libraries"
      "librariesOnly"
      "license"
      "opens"
      "optional"
      "relax"
      "requires"
      "scripts"
    ] (_: [ ])
    // {
      files = { };
    };

  add =
    facts: case:
    facts
    // lib.mapAttrs (
      key: value:
      if lib.isList value then
        facts.${key} or [ ] ++ value
      else if lib.isAttrs value then
        facts.${key} or { } // value
      else
        value
    ) (removeAttrs case (conditions ++ [ "isFor" ]));

  factsFor =
    {
      name,
      version ? "0",
      system ? "",
      traits ? [ ],
    }:
    let
      family = familyOf name;
      local = lib.head (builtins.match "[^+]*[+]?(.*)" version);

      applies =
        case:
        (case.isFor name || case.isFor family)
        && (!case ? since || lib.versionAtLeast version case.since)
        && (!case ? before || lib.versionOlder version case.before)
        && (!case ? local || matchesAny [ case.local ] local)
        && (!case ? systems || matchesAny case.systems system)
        && lib.all (trait: lib.elem trait traits) case.when or [ ];
    in
    lib.foldl' add nothing (lib.filter applies cases);
in
{
  __functor = _: factsFor;
  # All that any case lists under a key.
  every = key: lib.unique (lib.concatMap (case: case.${key} or [ ]) cases);

  # Globs of the projects whose files some case changes, also outside the store.
  editedInVenvs =
    let
      changesFiles = case: lib.any (key: case ? ${key}) [ "driver" "edits" "files" ];
      outsideStore = case: !lib.elem "store" case.when or [ ];
    in
    lib.unique (lib.concatMap (case: case.projects) (lib.filter (case: changesFiles case && outsideStore case) cases));

  # The projects to which some case gives an unfree licence, each with its names for a CUDA version.
  unfreeNames =
    let
      isUnfree = case: lib.any (name: !lib.licenses.${name}.free) (case.license or [ ] ++ case.alsoLicenses or [ ]);
      names = lib.filter (name: !lib.hasInfix "*" name) (lib.concatMap (case: case.projects) (lib.filter isUnfree cases));
      variants = name: lib.optionals (lib.hasPrefix "nvidia-" name) (map (n: "${name}-cu${toString n}") (lib.range 11 13));
    in
    lib.unique (names ++ lib.concatMap variants names);
}
