# The part of nixpkgs' lib that this repository uses.
let
  inherit (builtins)
    compareVersions
    stringLength
    substring
    ;

  letters = s: builtins.genList (i: substring i 1 s) (stringLength s);

  licence = free: shortName: {
    inherit free shortName;
    redistributable = free;
  };

  spdxIds = {
    agpl3Only = "AGPL-3.0-only";
    asl20 = "Apache-2.0";
    boost = "BSL-1.0";
    bsd0 = "0BSD";
    bsd2 = "BSD-2-Clause";
    bsd3 = "BSD-3-Clause";
    cc0 = "CC0-1.0";
    cnri-python = "CNRI-Python";
    elastic20 = "Elastic-2.0";
    gpl2Only = "GPL-2.0-only";
    gpl2Plus = "GPL-2.0-or-later";
    gpl3Only = "GPL-3.0-only";
    gpl3Plus = "GPL-3.0-or-later";
    hpnd = "HPND";
    isc = "ISC";
    lgpl21Only = "LGPL-2.1-only";
    lgpl21Plus = "LGPL-2.1-or-later";
    lgpl3Only = "LGPL-3.0-only";
    lgpl3Plus = "LGPL-3.0-or-later";
    mit = "MIT";
    mit-cmu = "MIT-CMU";
    mit0 = "MIT-0";
    mpl20 = "MPL-2.0";
    openldap = "OLDAP-2.8";
    postgresql = "PostgreSQL";
    psfl = "Python-2.0";
    unlicense = "Unlicense";
    tcltk = "TCL";
    zlib = "Zlib";
    zpl21 = "ZPL-2.1";
  };

  lib = rec {
    inherit (builtins)
      all
      any
      attrNames
      attrValues
      concatLists
      concatMap
      concatStringsSep
      elem
      elemAt
      filter
      foldl'
      genericClosure
      head
      isAttrs
      isList
      isString
      length
      listToAttrs
      mapAttrs
      removeAttrs
      replaceStrings
      sort
      ;

    id = x: x;
    assertMsg = condition: message: condition || throw message;
    throwIf = condition: message: if condition then throw message else x: x;
    warn = message: builtins.trace "evaluation warning: ${message}";
    warnIf = condition: message: if condition then warn message else x: x;
    isFunction = f: builtins.isFunction f || f ? __functor;
    toFunction = f: if isFunction f then f else _: f;
    functionArgs = f: f.__functionArgs or (builtins.functionArgs f);
    mirrorFunctionArgs = f: g: {
      __functor = _: g;
      __functionArgs = functionArgs f;
    };
    importTOML = path: builtins.fromTOML (builtins.readFile path);
    importJSON = path: builtins.fromJSON (builtins.readFile path);
    versionOlder = a: b: compareVersions a b < 0;
    versionAtLeast = a: b: !versionOlder a b;
    versions.majorMinor = v: head (builtins.match "([0-9]+[.]?[0-9]*).*" v);
    versions.major = v: head (builtins.splitVersion v);

    optional = condition: x: if condition then [ x ] else [ ];
    optionals = condition: xs: if condition then xs else [ ];
    toList = x: if isList x then x else [ x ];
    range = from: to: builtins.genList (n: from + n) (to - from + 1);
    last = xs: elemAt xs (length xs - 1);
    unique = foldl' (seen: x: if elem x seen then seen else seen ++ [ x ]) [ ];
    findFirst =
      wanted: default: xs:
      head (filter wanted xs ++ [ default ]);
    remove = x: filter (y: y != x);
    subtractLists = xs: filter (y: !elem y xs);

    optionalString = condition: s: if condition then s else "";
    concatMapStringsSep =
      separator: f: xs:
      concatStringsSep separator (map f xs);
    concatMapStrings = concatMapStringsSep "";
    toLower = replaceStrings (letters "ABCDEFGHIJKLMNOPQRSTUVWXYZ") (letters "abcdefghijklmnopqrstuvwxyz");
    hasPrefix = prefix: s: substring 0 (stringLength prefix) s == prefix;
    hasSuffix =
      suffix: s:
      stringLength s >= stringLength suffix
      && substring (stringLength s - stringLength suffix) (-1) s == suffix;
    hasInfix = infix: s: replaceStrings [ infix ] [ "" ] s != s;
    removePrefix = prefix: s: if hasPrefix prefix s then substring (stringLength prefix) (-1) s else s;
    removeSuffix =
      suffix: s: if hasSuffix suffix s then substring 0 (stringLength s - stringLength suffix) s else s;
    strings.sanitizeDerivationName =
      name: concatMapStrings (part: if isList part then "-" else part) (builtins.split "[^[:alnum:]+._?=-]+" name);
    escapeShellArg = s: "'${replaceStrings [ "'" ] [ "'\\''" ] (toString s)}'";
    escapeShellArgs = concatMapStringsSep " " escapeShellArg;
    makeSearchPath = directory: concatMapStringsSep ":" (path: "${path}/${directory}");
    splitString = separator: s: filter isString (builtins.split separator s); # No special characters.
    makeBinPath = paths: makeSearchPath "bin" (map getBin paths);
    makeLibraryPath = paths: makeSearchPath "lib" (map getLib paths);

    nameValuePair = name: value: { inherit name value; };
    optionalAttrs = condition: set: if condition then set else { };
    genAttrs = names: f: listToAttrs (map (name: nameValuePair name (f name)) names);
    getAttrs = names: set: genAttrs names (name: set.${name});
    mapAttrsToList = f: set: attrValues (mapAttrs f set);
    mapAttrs' = f: set: listToAttrs (mapAttrsToList f set);
    mergeAttrsList = foldl' (a: b: a // b) { };
    filterAttrs = keep: set: getAttrs (filter (name: keep name set.${name}) (attrNames set)) set;

    fix =
      f:
      let
        x = f x;
      in
      x;
    extends =
      overlay: f: final:
      let
        prev = f final;
      in
      prev // overlay final prev;
    composeManyExtensions =
      overlays: final: prev:
      foldl' (added: overlay: added // overlay final (prev // added)) { } overlays;
    makeOverridable =
      f: args:
      let
        result = f args;
      in
      if isAttrs result then
        result
        // {
          override = mirrorFunctionArgs f (new: makeOverridable f (args // toFunction new args));
        }
        // optionalAttrs (result ? overrideAttrs) {
          overrideAttrs = change: makeOverridable (mirrorFunctionArgs f (args: (f args).overrideAttrs change)) args;
        }
      else
        result;
    callPackageWith =
      scope: file: args:
      let
        f = if isFunction file then file else import file;
      in
      makeOverridable f (builtins.intersectAttrs (functionArgs f) scope // args);

    makeScope =
      newScope: f:
      let
        self = f self // {
          newScope = scope: newScope (self // scope);
          callPackage = self.newScope { };
        };
      in
      self;

    isDerivation = x: x.type or null == "derivation";
    extendDerivation =
      condition: passthru: drv:
      drv
      // passthru
      // genAttrs [ "drvPath" "outPath" ] (
        key:
        assert condition;
        drv.${key}
      );
    getOutput = output: drv: if drv.outputSpecified or false then drv else drv.${output} or drv;
    getBin = getOutput "bin";
    getDev = getOutput "dev";
    getLib = getOutput "lib";
    getName = drv: drv.pname or (builtins.parseDrvName drv.name).name;
    getExe' = drv: program: "${getBin drv}/bin/${program}";
    getExe = drv: getExe' drv drv.meta.mainProgram;

    licenses =
      mapAttrs (name: spdxId: licence (name != "elastic20") name // { inherit spdxId; }) spdxIds
      // genAttrs [ "free" "publicDomain" ] (licence true)
      // genAttrs [ "issl" "nvidiaCuda" "unfree" ] (licence false)
      // genAttrs [ "nvidiaCudaRedist" "unfreeRedistributable" ] (
        name: licence false name // { redistributable = true; }
      );
    getLicenseFromSpdxIdOr =
      id: default:
      findFirst (found: toLower (found.spdxId or "?") == toLower id) default (attrValues licenses);
    sourceTypes = genAttrs [ "binaryNativeCode" "fromSource" ] (shortName: {
      inherit shortName;
      isSource = shortName == "fromSource";
    });
  };
in
lib
