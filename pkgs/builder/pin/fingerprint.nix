# The fingerprint of a file that a pin was made from. Needs only `lib`.
# python/wheelmoor/tools/pins/fingerprint.py computes the same, and writes it into the pin.
{ lib }:
let
  pieces = pattern: text: lib.filter lib.isString (builtins.split pattern text);
  drop = pattern: text: lib.concatStringsSep "" (pieces pattern text);
  dropLogins = drop "://[^/@\"\n]*@";

  byteOrderMark = builtins.fromJSON ''"\uFEFF"'';
  textOf = path: builtins.replaceStrings [ "\r" ] [ "" ] (lib.removePrefix byteOrderMark (builtins.readFile path));

  # Without comments, logins, spaces and empty lines.
  lines =
    text:
    let
      essence = line: builtins.replaceStrings [ " " "\t" ] [ "" "" ] (dropLogins (lib.head (pieces "[ \t]#" " ${line}")));
    in
    lib.concatStringsSep "\n" (lib.remove "" (map essence (pieces "\n" text)));

  # fromTOML refuses dates and times, so each becomes a number first.
  dateOrTime = "([=[,][ \t\n]*)([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{2}:[0-9]{2})( [0-9])?[0-9TtZz:.+-]*";
  asNumber = piece: if lib.isString piece then piece else "${lib.head piece}1${drop "[-:]" (lib.elemAt piece 1)}";
  toml = text: builtins.fromTOML (lib.concatMapStrings asNumber (builtins.split dateOrTime text));
  json = value: dropLogins (builtins.toJSON value);

  pyprojectKeys = [
    "build-system"
    "dependency-groups"
    "project.dependencies"
    "project.dynamic"
    "project.name"
    "project.optional-dependencies"
    "project.requires-python"
    "tool.hatch.metadata"
    "tool.pdm.dev-dependencies"
    "tool.pdm.resolution"
    "tool.pdm.source"
    "tool.poetry.dependencies"
    "tool.poetry.dev-dependencies"
    "tool.poetry.extras"
    "tool.poetry.group"
    "tool.poetry.source"
    "tool.setuptools.dynamic"
    "tool.uv"
  ];
  at = document: key: lib.foldl' (table: name: table.${name} or null) document (pieces "[.]" key);

  ofText = essence: path: builtins.hashString "sha256" (essence (textOf path));
in
# For each kind of file, a function of its path.
{
  bytes = builtins.hashFile "sha256";
  lines = ofText lines;
  lock = ofText (text: text);
  pyproject = ofText (text: json (lib.genAttrs pyprojectKeys (at (toml text))));
  "setup.cfg" = ofText (
    text: lib.concatStringsSep "\n[" (lib.filter (lib.hasPrefix "options") (pieces "\n[[]" "\n${lines text}"))
  );
  toml = ofText (text: json (toml text));
}
