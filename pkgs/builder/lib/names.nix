# Project names. Needs only `lib`.
{ lib }:
rec {
  # "Typing_Extensions" -> "typing-extensions"
  normalise =
    name: lib.concatStringsSep "-" (lib.filter lib.isString (builtins.split "[-_.]+" (lib.toLower name)));

  # The project that a Python package is a build of.
  projectOf = package: normalise (lib.getName package);

  # A name without its CUDA version: "nvidia-cudnn-cu13" -> "nvidia-cudnn"
  familyOf =
    name:
    let
      match = builtins.match "(.*)-cu[0-9]+" name;
    in
    if match == null then name else lib.head match;

  # Whether one of the globs matches the text. Only `*` is special.
  matchesAny =
    globs:
    let
      pattern = lib.concatMapStringsSep "|" (lib.replaceStrings [ "." "+" "*" ] [ "[.]" "[+]" ".*" ]) globs;
    in
    text: if pattern == "" then globs != [ ] && text == "" else builtins.match pattern text != null;

  # Those of `names` that are of `family`. Where a pin has several CUDA versions, the one of `asker`.
  ofFamily =
    names: asker: family:
    let
      all = lib.filter (name: familyOf name == family) names;
      twin = family + lib.removePrefix (familyOf asker) asker;
    in
    if lib.elem twin all then
      [ twin ]
    else if lib.elem family all then
      [ family ]
    else
      all;
}
