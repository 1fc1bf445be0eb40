# Whether a project's pin still matches the files that it was made from.
{
  lib,
  pkgs,
  python,
  fingerprint,
  hookPrograms,
}:
{
  pin, # From read.nix.
  pins,
  src,
  ...
}:
let
  remedy = "Run `wheelmoor pin` in the project's shell, or `nix run .#pin`.";
  pinName = if pins ? format then "The pin" else baseNameOf pin.label;

  # The project's files are beside the pin, or else at the top of `src`. To look into a derivation
  # would build it during evaluation, so those are not looked into.
  isReadable = place: place != null && !place ? format && !lib.isDerivation place;
  folders = lib.optional (isReadable pins) (dirOf (toString pins)) ++ lib.optional (isReadable src) (toString src);
  exists = folder: name: builtins.pathExists "${folder}/${name}";

  # If none of the pin's files is there, it may have been copied away from its project, and nothing
  # is compared. But a pin that lies in `src` is that project's, whose files are then gone.
  isInSrc = isReadable pins && isReadable src && lib.hasPrefix "${toString src}/" (toString pins);
  expected = lib.attrNames (lib.filterAttrs (_: input: input.kind != "absent") pin.inputs);
  folder = lib.findFirst (folder: lib.any (exists folder) expected) (if isInSrc then lib.head folders else null) folders;

  changeOf =
    name: input:
    if !exists folder name then
      # What lies above the pin may be outside the flake.
      lib.optional (input.kind != "absent" && !lib.hasPrefix "../" name) "${name} is gone, or git does not track it"
    else if input.kind == "absent" then
      [ "${name} is new" ]
    else
      # A later wheelmoor may have written a kind that this one does not know.
      lib.optional (
        fingerprint ? ${input.kind} && fingerprint.${input.kind} "${folder}/${name}" != input.sha256
      ) "${name} has changed";
  changes = lib.optionals (folder != null) (lib.concatLists (lib.mapAttrsToList changeOf pin.inputs));

  # A pin of an earlier release has no fingerprints. A build compares it with the requirements
  # instead, since that takes Python's rules for versions and markers.
  mayBeRequirements = name: builtins.match "pyproject[.]toml|.*requirements.*[.](txt|in)" name != null;
  candidatesIn =
    folder:
    lib.mapAttrs (name: _: builtins.path {
      name = "requirements";
      path = "${folder}/${name}";
    }) (lib.filterAttrs (name: type: type == "regular" && mayBeRequirements name) (builtins.readDir folder));
  isListable = folder: folder != builtins.storeDir && builtins.pathExists folder;
  candidates = lib.findFirst (files: files != { }) { } (map candidatesIn (lib.filter isListable folders));

  oldPin = pkgs.writeText "old-pin.json" (
    builtins.toJSON {
      files = candidates;
      versions =
        lib.genAttrs pin.without (_: "")
        // lib.mapAttrs (_: wheel: if wheel.isLocal then "" else wheel.version) pin.wheels;
      asked = lib.attrNames (lib.filterAttrs (_: wheel: wheel.isAsked) pin.wheels);
      inherit (pin.asked) extras groups;
      python = python.version;
    }
  );
in
rec {
  # Null, or what is wrong.
  problem = if changes == [ ] then null else "${pinName} is out of date: ${lib.concatStringsSep "; " changes}. ${remedy}";

  # Null, or a file that says what is wrong, and is empty if nothing is.
  report =
    if pin.predatesFingerprints && candidates != { } then
      pkgs.runCommand "pin-report" { inherit pinName remedy; } ''
        fault=$(${hookPrograms}/wheelmoor-old-pin ${oldPin})
        echo -n "''${fault:+$pinName is out of date: $fault. $remedy}" >$out
      ''
    else
      null;

  # The same for the shell, which builds none of the user's code.
  shellReport = report;
}
