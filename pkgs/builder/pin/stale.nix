# Checks that a project's pin still satisfies the project. Nix only copies the files that the pin names. They are
# parsed in a build, by python/wheelmoor/builder/pin/stale.py, so that a syntax error in one of them does not abort
# evaluation.
{
  lib,
  pkgs,
  hookPrograms,
}:
{
  pin, # From read.nix.
  pins,
  src,
  local, # From local.nix.
  wheelSet, # From wheel/set.nix.
}:
let
  # "a/./b" -> [ "a" "b" ]
  splitPath = path: lib.filter (part: lib.isString part && part != "" && part != ".") (builtins.split "/" path);
  name = if pins ? format then "The pin" else baseNameOf pin.label;

  # The project's files are beside the pin, or else at the top of `src`. A derivation is not searched,
  # since that would build it during evaluation.
  isSearchable = place: place != null && !place ? format && !lib.isDerivation place;
  candidates =
    lib.optional (isSearchable pins) (dirOf (toString pins)) ++ lib.optional (isSearchable src) (toString src);

  # `pinFolder` is the first candidate that has a file that the pin was made from. If none does, the pin may have
  # been copied away from its project, so `pinFolder` is null and nothing is compared. A pin inside `src` is
  # compared even then: it belongs to that project, so the missing files must have been deleted.
  hasFiles = folder: lib.any (file: builtins.pathExists "${folder}/${file}") pin.madeFrom;
  isInSrc = isSearchable pins && isSearchable src && local.pinInSrc != null && pin.madeFrom != [ ];
  pinFolder = lib.findFirst hasFiles (if isInSrc then lib.head candidates else null) candidates;

  # A pin may name a file such as ../requirements.txt. So the copy starts at `top`, which is far enough
  # above the pin to hold every such file, but never outside the flake.
  namedFiles = pin.madeFrom ++ pin.watched;
  levelsUp = file: lib.length (lib.filter (part: part == "..") (splitPath file));
  mostLevelsUp = lib.foldl' (most: levels: if levels > most then levels else most) 0 (map levelsUp namedFiles);
  ancestor =
    levels: folder:
    let
      parent = dirOf folder;
    in
    if levels == 0 || parent == builtins.storeDir || parent == "/" then folder else ancestor (levels - 1) parent;
  top = ancestor mostLevelsUp pinFolder;
  partsFromTop = path: splitPath (lib.removePrefix top path);

  take = count: list: builtins.genList (lib.elemAt list) count;
  drop = count: list: builtins.genList (index: lib.elemAt list (count + index)) (lib.length list - count);

  # The files to copy. Each is a list of path components relative to `top`, and may contain the wildcard `*`.
  patterns =
    let
      pinParts = partsFromTop pinFolder;
      depth = lib.length pinParts;
      patternOf = file: take (depth - levelsUp file) pinParts ++ lib.remove ".." (splitPath file);
    in
    map patternOf (lib.filter (file: levelsUp file <= depth) namedFiles);

  matchesPart =
    glob: part:
    glob == part
    || (
      builtins.match "[[:alnum:]_.*-]*" glob != null
      && builtins.match (builtins.replaceStrings [ "." "*" ] [ "[.]" ".*" ] glob) part != null
    );

  # Whether `path` is a file that a pattern matches, or a folder on the way to one.
  isCopied =
    path: type:
    let
      parts = partsFromTop path;
      depth = lib.length parts;
      startsWithPath =
        pattern:
        lib.all (index: matchesPart (lib.elemAt pattern index) (lib.elemAt parts index)) (lib.range 0 (depth - 1));
      # A new empty folder would change the copy's hash, so a folder is entered only if it may have the file.
      mayHaveFile =
        pattern:
        let
          rest = lib.concatStringsSep "/" (drop depth pattern);
        in
        lib.hasInfix "*" rest || builtins.pathExists "${path}/${rest}";
    in
    lib.any (
      pattern:
      depth <= lib.length pattern
      && startsWithPath pattern
      && (depth == lib.length pattern || (type != "regular" && mayHaveFile pattern))
    ) patterns;

  files = builtins.path {
    name = "requirements";
    path = top;
    filter = isCopied;
  };

  # A package with dynamic requirements, as in a setup.py, states them only in the wheel that it builds.
  hasDynamicWheel =
    package: package.isDynamic && local.problemOf package == null && wheelSet.wheels.${package.name} ? src;
  dynamicPackages = lib.optionalAttrs (src != null) (lib.filterAttrs (_: hasDynamicWheel) pin.packages);

  reportWith =
    wheels:
    if pinFolder == null then
      null
    else
      pkgs.runCommand "pin-report"
        {
          __structuredAttrs = false; # For passAsFile.
          preferLocalBuild = true;
          job = builtins.toJSON {
            inherit name wheels;
            top = files;
            folder = lib.concatStringsSep "/" (partsFromTop pinFolder);
          };
          pin = builtins.toJSON pin.data;
          passAsFile = [
            "job"
            "pin"
          ];
        }
        ''
          ${hookPrograms}/wheelmoor-stale "$jobPath" "$pinPath" >$out ||
            echo "The pin could not be compared with the project. See: nix log $out" >$out
        '';
in
{
  # A file that says why the pin is stale, and is empty if it is not. Null if nothing can be compared.
  report = reportWith (lib.mapAttrs (name: _: "${wheelSet.wheels.${name}.src}") dynamicPackages);

  # The report for the shell. It ignores dynamic requirements, since reading those means building the user's code.
  shellReport = reportWith { };
}
