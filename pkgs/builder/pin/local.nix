# Locates a pin's local packages in the user's `src`, and reports those that are missing or incomplete.
{ lib }:
{
  src,
  pins, # The locations in a pin are relative to the pin's own folder.
}:
let
  top = toString src;
  pinPath = if pins ? format then "" else toString pins;
  # The pin's path relative to `src`, or null if it lies elsewhere.
  pinInSrc = if lib.hasPrefix "${top}/" pinPath then lib.removePrefix "${top}/" pinPath else null;

  # "a/../b" -> "b", and "a/../../b" -> "../b"
  normalisePath =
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

  pinFolder = if pinInSrc == null then "." else dirOf pinInSrc;
  relativeToSrc = location: normalisePath "${pinFolder}/${location}";
  folderOf = package: relativeToSrc package.source.location;

  # A flake's source lacks its git submodules unless the flake asks for them. A package that is built
  # without one may silently lack files, so that is refused.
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
  cleanSrc =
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
  inherit cleanSrc folderOf pinInSrc;

  # The folder that uv ran in when the pin was made, relative to `src`. The tests run in it.
  projectFolder =
    pin:
    let
      folder = relativeToSrc pin.folder;
    in
    if pin.folder == null || lib.hasPrefix ".." folder then "." else folder;

  submoduleProblemOf =
    pin: package:
    let
      prefix = lib.removePrefix "./" "${folderOf package}/";
      isInPackage = path: lib.hasPrefix prefix "${path}/" && !isNeverInstalled (lib.removePrefix prefix path);
      current = lib.subtractLists pin.removedSubmodules submodules;
      missing = lib.filter (path: isInPackage path && isEmpty path) current;
    in
    if missing == [ ] then
      null
    else
      ''
        ${package.name} has the git submodule ${lib.head missing}, which is empty in `src`.
        Run `git submodule update --init`. Then add `inputs.self.submodules = true;` to flake.nix
        (Nix 2.27 or later), or name the flake as in `nix build '.?submodules=1'`.
        If the submodule has been removed, run `wheelmoor pin`.'';

  # A local wheel or archive is copied into the store by itself, so that no other edit in `src` rebuilds it.
  fileOf =
    package:
    if lib.isDerivation src then
      "${src}/${folderOf package}"
    else
      builtins.path {
        name = lib.strings.sanitizeDerivationName package.file;
        path = "${top}/${folderOf package}";
      };

  isFolder = package: builtins.match ".*[.](whl|zip|tgz|tar([.][a-z0-9]+)?)" package.file == null;

  problemOf =
    package:
    let
      folder = folderOf package;
    in
    if lib.hasPrefix "../" "${folder}/" then
      "${package.name} is at ${folder}, outside `src`. Give as `src` a folder that holds both it and the pin."
    else if !lib.isDerivation src && !builtins.pathExists "${top}/${folder}" then
      "${package.name} is pinned at ${folder}, which `src` does not have. In a flake, `git add` it."
    else
      null;
}
