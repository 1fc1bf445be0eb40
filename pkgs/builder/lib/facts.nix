# Reads the facts, which are the TOML files in `directory`. docs/maintainers/facts.md describes their keys,
# and python/wheelmoor/tools/facts reads them in the same way.
{ lib }:
directory:
let
  inherit (import ./names.nix { inherit lib; }) familyOf matchesAny;

  conditionKeys = [
    "before"
    "local"
    "projects"
    "since"
    "systems"
    "when"
  ];

  # A case is some facts with the conditions under which they apply. A file has one at its top level,
  # and one in each [[case]] and each [[edit]].
  casesOf =
    file:
    let
      topLevel = removeAttrs file [
        "case"
        "edit"
      ];
      caseOfEdit =
        edit:
        lib.filterAttrs (key: _: lib.elem key conditionKeys) edit
        // {
          edits = [ (removeAttrs edit conditionKeys) ];
        };
      all = [ topLevel ] ++ file.case or [ ] ++ map caseOfEdit file.edit or [ ];
    in
    map (case: { inherit (file) projects; } // case) all;

  fileNames = lib.filter (lib.hasSuffix ".toml") (lib.attrNames (builtins.readDir directory));
  cases = map (case: case // { matchesName = matchesAny case.projects; }) (
    lib.concatMap (name: casesOf (lib.importTOML (directory + "/${name}"))) fileNames
  );

  noFacts =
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
      "recommends"
      "relax"
      "requires"
      "scripts"
    ] (_: [ ])
    // {
      files = { };
    };

  # Lists and tables are joined. Of other values, the later case's wins.
  addCase =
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
    ) (removeAttrs case (conditionKeys ++ [ "matchesName" ]));
in
{
  /**
    The facts that apply to one package. The set that this file returns is called as that function.

    # Type

    ```
    factsFor :: { name :: String, version? :: String, system? :: String, traits? :: [String] } -> Facts
    ```

    # Example

    ```nix
    (factsFor { name = "torch"; version = "2.16.0"; system = "x86_64-linux"; }).requires
    => [ "setuptools" ]

    (factsFor { name = "iniconfig"; }).requires
    => [ ]
    ```
  */
  __functor =
    _:
    {
      name,
      version ? "0",
      system ? "",
      traits ? [ ],
    }:
    let
      family = familyOf name;
      localVersion = lib.head (builtins.match "[^+]*[+]?(.*)" version); # "cpu" in "2.13.0+cpu"

      applies =
        case:
        (case.matchesName name || case.matchesName family)
        && (!case ? since || lib.versionAtLeast version case.since)
        && (!case ? before || lib.versionOlder version case.before)
        && (!case ? local || matchesAny [ case.local ] localVersion)
        && (!case ? systems || matchesAny case.systems system)
        && lib.all (trait: lib.elem trait traits) case.when or [ ];
    in
    lib.foldl' addCase noFacts (lib.filter applies cases);

  /**
    Every value that the facts of any package list under a key.

    # Type

    ```
    factsFor.allValuesOf :: String -> [Any]
    ```

    # Example

    ```nix
    lib.elem "ffmpeg-headless" (factsFor.allValuesOf "largeLibraries")
    => true
    ```
  */
  allValuesOf = key: lib.unique (lib.concatMap (case: case.${key} or [ ]) cases);

  /**
    Globs of the packages whose files the facts change in a user's venv too, and not only in the store.

    # Type

    ```
    factsFor.editedInVenvs :: [String]
    ```

    # Example

    ```nix
    lib.elem "torch" factsFor.editedInVenvs
    => true
    ```
  */
  editedInVenvs =
    let
      changesFiles = case: case ? driver || case ? edits || case ? files;
      isForStoreOnly = case: lib.elem "store" case.when or [ ];
      editing = lib.filter (case: changesFiles case && !isForStoreOnly case) cases;
    in
    lib.unique (lib.concatMap (case: case.projects) editing);

  /**
    The names of the packages to which the facts give an unfree licence. NVIDIA's are listed with each
    CUDA suffix too, since nixpkgs' `allowUnfreePackages` takes no globs.

    # Type

    ```
    factsFor.unfreeNames :: [String]
    ```

    # Example

    ```nix
    lib.filter (lib.hasPrefix "nvidia-cudnn") factsFor.unfreeNames
    => [ "nvidia-cudnn" "nvidia-cudnn-cu11" "nvidia-cudnn-cu12" "nvidia-cudnn-cu13" ]
    ```
  */
  unfreeNames =
    let
      licensesOf = case: case.license or [ ] ++ case.alsoLicenses or [ ];
      isUnfree = case: lib.any (name: !lib.licenses.${name}.free) (licensesOf case);
      globs = lib.concatMap (case: case.projects) (lib.filter isUnfree cases);
      names = lib.filter (glob: !lib.hasInfix "*" glob) globs;
      withCudaSuffixes = name: map (major: "${name}-cu${toString major}") (lib.range 11 13);
    in
    lib.unique (names ++ lib.concatMap withCudaSuffixes (lib.filter (lib.hasPrefix "nvidia-") names));
}
