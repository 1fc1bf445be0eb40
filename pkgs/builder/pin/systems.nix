# The systems that a pin file has packages for. It needs no nixpkgs.
#
# A pin with git's conflict markers is not JSON. Parsing it would abort the flake's evaluation, and so break
# `nix run .#pin`, the command that repairs it. Such a pin is therefore treated as having every supported system, and
# the flake's other outputs report the conflict.
rec {
  hasConflicts = file: builtins.length (builtins.split "\n<<<<<<< " (builtins.readFile file)) > 1;

  # By system, the Python versions that the pin has packages for.
  pinnedPythons =
    file:
    if hasConflicts file then
      {
        aarch64-darwin = [ ];
        aarch64-linux = [ ];
        x86_64-linux = [ ];
      }
    else
      builtins.mapAttrs (_: builtins.attrNames) (builtins.fromJSON (builtins.readFile file)).targets;

  pinnedSystems = file: builtins.attrNames (pinnedPythons file);
}
