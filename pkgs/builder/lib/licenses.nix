# nixpkgs' licences for what a wheel declares. Needs only `lib`.
#
#   recognise { license = "Apache-2.0 AND MIT"; license_hints = [ ]; } == [ licenses.asl20 licenses.mit ]
#
# The result is empty if any part is unknown: a licence is never guessed to be free.
{ lib }:
let
  inherit (lib) licenses;

  split = pattern: text: lib.filter (part: lib.isString part && part != "") (builtins.split pattern text);

  # Spellings from the days before SPDX, less their punctuation and words such as "licence".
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
  bySpelling = lib.listToAttrs (
    lib.concatLists (
      lib.mapAttrsToList (name: words: map (word: lib.nameValuePair word name) (split " " words)) spellings
    )
  );
  spelling =
    text:
    lib.concatStringsSep "" (
      lib.subtractLists (split " " "dual gnu licence license licensed software the v version") (
        lib.concatMap (word: if builtins.match "(l?gpl)?v[0-9]" word != null then split "v" word else [ word ]) (
          split "[^a-z0-9]+" (lib.toLower text)
        )
      )
    );

  freeCalled = name: licenses.free // { fullName = name; };

  term =
    text:
    let
      # An exception only grants more.
      bare = lib.head (split " WITH [A-Za-z0-9.-]*[Ee]xception[A-Za-z0-9.-]*$" text ++ [ "" ]);
      name = bySpelling.${spelling bare} or null;
      isGnu = builtins.match "GNU (Lesser |Affero |Library or Lesser )?General Public License.*" bare != null;
    in
    if name == "free" || isGnu then
      freeCalled bare
    else if name != null then
      licenses.${name}
    else
      lib.getLicenseFromSpdxIdOr bare null;

  expression =
    text:
    let
      terms = map term (
        split "[()]* (AND|OR|and|or) [(]*|, | ?/ ?|^[(]+|[)]+$" (lib.replaceStrings [ ", Version" ] [ "" ] text)
      );
      known = lib.remove null terms;
      free = lib.filter (license: license.free) known;
      isChoice = lib.hasInfix " or " (lib.toLower text) && !lib.hasInfix " and " (lib.toLower text);
    in
    if term text != null then
      [ (term text) ]
    else if isChoice && free != [ ] then
      free
    else
      lib.optionals (known == terms) known;

  # Trove classifiers, and the title of a licence given in full.
  hint =
    text:
    let
      name = lib.last (split " :: " text);
      approved = lib.optional (lib.hasInfix "OSI Approved" text) (freeCalled name);
    in
    if term name != null then [ (term name) ] else approved;

  restricts = text: builtins.match ".*(proprietary|commercial|commons.clause|licenseref).*" (lib.toLower text) != null;
in
{
  recognise =
    wheel:
    let
      declared = lib.optionals (wheel.license != null) (expression wheel.license);
      texts = wheel.license_hints ++ lib.optional (wheel.license != null) wheel.license;
    in
    if declared != [ ] || lib.any restricts texts then declared else lib.concatMap hint wheel.license_hints;
}
