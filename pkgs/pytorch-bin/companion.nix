# Why the pin of a library that is built against torch cannot go with this torch, or null.
{
  lib,
  pin,
  torch,
}:
{
  project,
  fits, # Whether the two versions go together.
  series, # The library's releases for this torch, as "0.28"; null for the newest.
  also ? [ ], # Projects to pin with it.
}:
let
  localOf = version: lib.head (builtins.match "[^+]*[+]?(.*)" version);
  local = localOf torch.version;
  # PyPI's torchvision for Linux links torch's CUDA libraries, which a CPU build of torch lacks.
  lacksCuda = local == "cpu" && localOf pin.version != "cpu";

  command = lib.concatStringsSep " " (
    [ "wheelmoor pin '${project}${lib.optionalString (series != null) "==${series}.*"}'" ]
    ++ map (name: "--with ${name}") also
    ++ lib.optional (local != "") "--index https://download.pytorch.org/whl/${local}"
    ++ [ "--output ${project}.json" ]
  );
  subject = "${project} ${pin.version}${lib.optionalString lacksCuda ", a CUDA build,"}";
in
if pin.version == null || !lib.hasPrefix "2." torch.version || (fits && !lacksCuda) then
  null
else
  ''
    ${subject} does not work with torch ${torch.version}. Pin the one that does:
      ${command}
    Then use `${project}-wheel.override { pins = ./${project}.json; }`.''
