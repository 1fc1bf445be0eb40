# Whether a project's pin still satisfies the project. Nix only copies the files that the pin names.
# python/wheelmoor/builder/pin/stale.py reads them, so that no typo in one stops an evaluation.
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
  scope,
}:
let
  partsOf = path: lib.filter (part: lib.isString part && part != "" && part != ".") (builtins.split "/" path);
  name = if pins ? format then "The pin" else baseNameOf pin.label;

  # The project's files are beside the pin, or else at the top of `src`. To look into a derivation
  # would build it during evaluation, so those are not looked into.
  isReadable = place: place != null && !place ? format && !lib.isDerivation place;
  folders = lib.optional (isReadable pins) (dirOf (toString pins)) ++ lib.optional (isReadable src) (toString src);

  # If none of the pin's files is there, it may have been copied away from its project, and nothing
  # is compared. But a pin that lies in `src` is that project's, whose files are then gone.
  hasFiles = folder: lib.any (file: builtins.pathExists "${folder}/${file}") pin.madeFrom;
  isInSrc = isReadable pins && isReadable src && local.pinInSrc != null && pin.madeFrom != [ ];
  folder = lib.findFirst hasFiles (if isInSrc then lib.head folders else null) folders;

  # The copy starts as far above the pin as its files lie, but within the flake.
  levelsOf = file: lib.length (lib.filter (part: part == "..") (partsOf file));
  levels = lib.foldl' (most: file: if levelsOf file > most then levelsOf file else most) 0 (pin.madeFrom ++ pin.watched);
  above =
    count: folder:
    if count == 0 || lib.elem (dirOf folder) [ builtins.storeDir "/" ] then folder else above (count - 1) (dirOf folder);
  top = above levels folder;
  fromTop = path: partsOf (lib.removePrefix top path);

  # Each is a list of the parts of a path from `top`, where `*` stands for any text.
  wanted = map (
    file:
    let
      kept = lib.length (fromTop folder) - levelsOf file;
    in
    builtins.genList (lib.elemAt (fromTop folder)) kept ++ lib.remove ".." (partsOf file)
  ) (lib.filter (file: levelsOf file <= lib.length (fromTop folder)) (pin.madeFrom ++ pin.watched));

  matches =
    pattern: part:
    pattern == part
    || (
      builtins.match "[[:alnum:]_.*-]*" pattern != null
      && builtins.match (builtins.replaceStrings [ "." "*" ] [ "[.]" ".*" ] pattern) part != null
    );
  isWanted =
    path: type:
    let
      parts = fromTop path;
      count = lib.length parts;
      isOnTheWay = pattern: builtins.genList (index: matches (lib.elemAt pattern index) (lib.elemAt parts index)) count;
      # An empty folder would count as a change, so a pattern enters only one that has its file.
      hasRest =
        pattern:
        let
          rest = builtins.genList (index: lib.elemAt pattern (count + index)) (lib.length pattern - count);
          way = lib.concatStringsSep "/" rest;
        in
        builtins.match ".*[*].*" way != null || builtins.pathExists "${path}/${way}";
    in
    lib.any (
      pattern:
      count <= lib.length pattern
      && lib.all lib.id (isOnTheWay pattern)
      && (count == lib.length pattern || (type != "regular" && hasRest pattern))
    ) wanted;

  files = builtins.path {
    name = "requirements";
    path = top;
    filter = isWanted;
  };

  # Only the wheel that its back end builds says what such a package requires.
  isComputed = member: member.isDynamic && local.problemOf member == null && scope.wheels.${member.name} ? src;
  computed = lib.optionalAttrs (src != null) (lib.filterAttrs (_: isComputed) pin.wheels);

  reportWith =
    wheels:
    if folder == null then
      null
    else
      pkgs.runCommand "pin-report"
        {
          __structuredAttrs = false; # For passAsFile.
          preferLocalBuild = true;
          job = builtins.toJSON {
            inherit name wheels;
            top = files;
            folder = lib.concatStringsSep "/" (fromTop folder);
          };
          pin = builtins.toJSON pin.data;
          passAsFile = [ "job" "pin" ];
        }
        ''
          ${hookPrograms}/wheelmoor-stale "$jobPath" "$pinPath" >$out ||
            echo "The pin could not be compared with the project. See: nix log $out" >$out
        '';
in
{
  # Null, or a file that says what is wrong, and is empty if nothing is.
  report = reportWith (lib.mapAttrs (name: _: "${scope.wheels.${name}.src}") computed);

  # The same for the shell, which builds none of the user's code.
  shellReport = reportWith { };
}
