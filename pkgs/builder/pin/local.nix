# Where in the user's `src` a pin's local members are. Needs only `lib`.
{ lib }:
{
  src,
  pins, # A pin gives each location from its own folder.
}:
let
  top = toString src;
  pinPath = if pins ? format then "" else toString pins;
  pinInSrc = if lib.hasPrefix "${top}/" pinPath then lib.removePrefix "${top}/" pinPath else null;

  # "a/../b" -> "b". A path that leads out keeps its `..` in front.
  normalise =
    path:
    let
      step =
        above: part:
        if part == "." || part == "" || !lib.isString part then
          above
        else if part == ".." && above != "." && baseNameOf above != ".." then
          dirOf above
        else
          lib.removePrefix "./" "${above}/${part}";
    in
    lib.foldl' step "." (builtins.split "/" path);

  fromPin = location: normalise "${if pinInSrc == null then "." else dirOf pinInSrc}/${location}";
  folderOf = member: fromPin member.source.location;

  # A flake's source lacks its submodules unless they are asked for.
  gitmodules = "${top}/.gitmodules";
  submodules = lib.optionals (!lib.isDerivation src && builtins.pathExists gitmodules) (
    map lib.head (
      lib.filter lib.isList (builtins.split "\n[ \t]*path[ \t]*=[ \t]*\"?([^\"\r\n]*)" (builtins.readFile gitmodules))
    )
  );
  isEmpty = path: !builtins.pathExists "${top}/${path}" || builtins.readDir "${top}/${path}" == { };
  isNeverInstalled = path: builtins.match "([.][^/]*|benchmarks|docs?|examples|tests?)(/.*)?" path != null;

  isClutter =
    path: type:
    lib.elem (baseNameOf path) [ ".direnv" ".git" ".venv" ".wheelmoor" "__pycache__" ]
    || (type == "symlink" && builtins.match "result(-.*)?" (baseNameOf path) != null);
  tree =
    if builtins.isPath src then
      builtins.path {
        name = "source";
        path = src;
        filter = path: type: !isClutter path type;
      }
    else
      src;
in
{
  inherit folderOf pinInSrc tree;

  # Where in `src` the pin was made, and so where the tests start.
  projectFolder =
    pin:
    let
      folder = fromPin pin.folder;
    in
    if pin.folder == null || lib.hasPrefix ".." folder then "." else folder;

  submoduleProblemOf =
    pin: member:
    let
      prefix = lib.removePrefix "./" "${folderOf member}/";
      isPartOfIt = path: lib.hasPrefix prefix "${path}/" && !isNeverInstalled (lib.removePrefix prefix path);
      missing = lib.filter (path: isPartOfIt path && isEmpty path) (lib.subtractLists pin.removedSubmodules submodules);
    in
    if missing == [ ] then
      null
    else
      ''
        ${member.name} has the git submodule ${lib.head missing}, which is empty in `src`.
        Run `git submodule update --init`. Then add `inputs.self.submodules = true;` to flake.nix
        (Nix 2.27 or later), or name the flake as in `nix build '.?submodules=1'`.
        If the submodule has been removed, run `wheelmoor pin`.'';

  # A wheel or an archive goes into the store alone, so that no edit beside it rebuilds it.
  fileOf =
    member:
    if lib.isDerivation src then
      "${src}/${folderOf member}"
    else
      builtins.path {
        name = lib.strings.sanitizeDerivationName member.file;
        path = "${top}/${folderOf member}";
      };

  isFolder = member: builtins.match ".*[.](whl|zip|tgz|tar([.][a-z0-9]+)?)" member.file == null;

  problemOf =
    member:
    let
      folder = folderOf member;
    in
    if lib.hasPrefix "../" "${folder}/" then
      "${member.name} is at ${folder}, outside `src`. Give as `src` a folder that holds both it and the pin."
    else if !lib.isDerivation src && !builtins.pathExists "${top}/${folder}" then
      "${member.name} is pinned at ${folder}, which `src` does not have. In a flake, `git add` it."
    else
      null;
}
