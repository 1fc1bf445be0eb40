# Finds and reads the pin of a release: the user's own file, or one that a package of ours ships.
{ lib, readPin }:
{
  version ? null, # The version that the user asks for.
  # The other arguments are for the packages that we ship.
  attribute ? "buildPinnedWheel", # The name that users know the package by.
  projects ? null, # The names on PyPI that the pin may be for.
  directory ? null, # Holds VERSION.json for each release that we ship.
  defaultVersion ? null,
  ...
}:
pins:
let
  commaSeparated = lib.concatStringsSep ", ";
  publicVersion = version: lib.head (builtins.split "[+]" version);

  shipped = lib.sort lib.versionOlder (map (lib.removeSuffix ".json") (lib.attrNames (builtins.readDir directory)));
  wanted = if version == null then defaultVersion else version;
  # The version "2.13.0" selects the pin "2.13.0+cpu" too.
  chosen = lib.findFirst (other: wanted == other || wanted == publicVersion other) null shipped;
  isShipped = pins == null && directory != null;

  readShipped = version: readPin { file = directory + "/${version}.json"; };
  index = (readShipped (lib.last shipped)).index;
  command =
    version:
    "wheelmoor pin ${if projects == null then "NAME" else lib.head projects}==${version}"
    + lib.optionalString (directory != null && index != null) " --index ${index}";

  choiceProblem =
    if version != null && !lib.isString version then
      ''`version` must be a string, such as "1.2.3".''
    else if pins == null && !isShipped then
      "${attribute} needs `pins`: a file that `wheelmoor pin NAME --output FILE` has written."
    else if isShipped && chosen == null then
      ''
        ${attribute} has no pins for version ${wanted}. It has: ${commaSeparated shipped}.
        For another release, run `${command wanted} --output pins.json`
        and use `${attribute}.override { pins = ./pins.json; }`.''
    else
      null;

  pin =
    if choiceProblem != null then
      readPin { file = null; }
    else if isShipped then
      readShipped chosen
    else
      readPin {
        file = pins;
        command = command "VERSION";
      };
in
pin
// {
  wantedVersion = if lib.isString wanted then wanted else "0";
  problem =
    if choiceProblem != null then
      choiceProblem
    else if pin.name != null && projects != null && !lib.elem pin.name projects then
      "${pin.label} pins ${pin.name}, but ${attribute} needs pins for ${commaSeparated projects}."
    else if pin.name != null && version != null && version != pin.version && version != publicVersion pin.version then
      "`version` is ${version}, but `pins` is for ${pin.name} ${pin.version}. Leave `version` out."
    else if pin.lacksTarget && directory != null then
      ''
        ${pin.problem}
        Pinned releases, for `${attribute}.override { version = "…"; }`: ${commaSeparated shipped}.''
    else
      pin.problem;
}
