# Translates the licence that a wheel declares into nixpkgs' licences.
{ lib }:
let
  inherit (lib) licenses;

  split = pattern: text: lib.filter (part: lib.isString part && part != "") (builtins.split pattern text);

  # Spellings from the days before SPDX, as `simplify` leaves them, by name in lib.licenses.
  spellings = {
    asl20 = "apache apache2 apache20";
    boost = "boost10 boost10bsl10";
    bsd2 = "bsd2 bsd2clause 2clausebsd simplifiedbsd";
    bsd3 = "bsd3 bsd3clause 3clausebsd newbsd bsdnew modifiedbsd revisedbsd";
    cc0 = "cc0 cc010universalcc010publicdomaindedication";
    # These name a free licence, but not which edition of it.
    free = "afferogpl30 agpl agpl3 anyosi bsd bsdlike gpl gpl2 gpl3 lgpl lgpl2 lgpl21 lgpl3 osiapproved";
    isc = "isc isciscl";
    mit = "mit expat";
    mpl20 = "mpl2 mpl20 mozillapublic20 mozillapublic20mpl20";
    psfl = "psf psf20 psfl pythonfoundation";
    publicDomain = "publicdomain";
    unlicense = "unlicenseunlicense";
  };
  nameBySpelling = lib.mergeAttrsList (
    lib.mapAttrsToList (name: words: lib.genAttrs (split " " words) (_: name)) spellings
  );

  # Drops punctuation and filler words: "Apache Software License 2.0" -> "apache20", "GPLv3" -> "gpl3".
  simplify =
    text:
    let
      fillers = split " " "dual gnu licence license licensed software the v version";
      splitAtV = word: if builtins.match "(l?gpl)?v[0-9]" word != null then split "v" word else [ word ];
      words = lib.concatMap splitAtV (split "[^a-z0-9]+" (lib.toLower text));
    in
    lib.concatStringsSep "" (lib.subtractLists fillers words);

  freeLicenseCalled = name: licenses.free // { fullName = name; };

  # The licence of one name, such as "MIT", or null.
  parseName =
    text:
    let
      # An exception, as in "Apache-2.0 WITH LLVM-exception", only grants more rights.
      bare = lib.head (split " WITH [A-Za-z0-9.-]*[Ee]xception[A-Za-z0-9.-]*$" text ++ [ "" ]);
      name = nameBySpelling.${simplify bare} or null;
      isGnu = builtins.match "GNU (Lesser |Affero |Library or Lesser )?General Public License.*" bare != null;
    in
    if name == "free" || isGnu then
      freeLicenseCalled bare
    else if name != null then
      licenses.${name}
    else
      lib.getLicenseFromSpdxIdOr bare null;

  # The licences of an expression, such as "Apache-2.0 AND MIT".
  parseExpression =
    text:
    let
      separators = "[()]* (AND|OR|and|or) [(]*|, | ?/ ?|^[(]+|[)]+$";
      terms = map parseName (split separators (lib.replaceStrings [ ", Version" ] [ "" ] text));
      known = lib.remove null terms;
      free = lib.filter (license: license.free) known;
      isChoice = lib.hasInfix " or " (lib.toLower text) && !lib.hasInfix " and " (lib.toLower text);
    in
    if parseName text != null then
      [ (parseName text) ]
    else if isChoice && free != [ ] then
      free
    else
      lib.optionals (known == terms) known;

  # The licences of a hint: a Trove classifier, or the title of a licence that is given in full.
  parseHint =
    text:
    let
      name = lib.last (split " :: " text);
    in
    if parseName name != null then
      [ (parseName name) ]
    else
      lib.optional (lib.hasInfix "OSI Approved" text) (freeLicenseCalled name);

  isRestrictive =
    text: builtins.match ".*(proprietary|commercial|commons.clause|licenseref).*" (lib.toLower text) != null;
in
/**
  nixpkgs' licences for a pinned package. Its hints count only if its `license` is not recognised. The
  result is empty if a term that must be accepted is unknown: a licence is never guessed to be free.

  # Type

  ```
  recogniseLicenses :: { license :: String | Null, license_hints :: [String], ... } -> [License]
  ```

  # Example

  ```nix
  recogniseLicenses { license = "Apache-2.0 AND MIT"; license_hints = [ ]; }
  => [ lib.licenses.asl20 lib.licenses.mit ]

  recogniseLicenses { license = null; license_hints = [ "License :: OSI Approved :: MIT License" ]; }
  => [ lib.licenses.mit ]

  recogniseLicenses { license = "MIT AND LicenseRef-NVIDIA-Proprietary"; license_hints = [ ]; }
  => [ ]
  ```
*/
package:
let
  declared = lib.optionals (package.license != null) (parseExpression package.license);
  texts = package.license_hints ++ lib.optional (package.license != null) package.license;
in
if declared != [ ] || lib.any isRestrictive texts then declared else lib.concatMap parseHint package.license_hints
