# The systems that a pin file has packages for. It needs no nixpkgs.
#
# JSON with git's conflict markers would end the evaluation, and `nix run .#pin`, which repairs such
# a file, with it. So that gives every system, and each other output then says what is wrong.
rec {
  hasConflicts = file: builtins.length (builtins.split "\n<<<<<<< " (builtins.readFile file)) > 1;

  # By system, the Python versions that it has packages for.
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
