# The .whl file of a pinned package. It is downloaded, taken from the user's folder, or built from a source.
{
  lib,
  pkgs,
  buildSource,
}:
{
  fetchArgs,
  local, # From pin/local.nix.
  buildEnvironmentOf, # From set.nix.
}:
package:
let
  inherit (package) source;
  isLocalFolder = package.isLocal && local.isFolder package;

  # The wheel itself, or the source to build it from.
  fetched =
    if isLocalFolder then
      local.cleanSrc # All of `src`, since a build may read a file such as ../README.md.
    else if package.isLocal then
      local.fileOf package
    else if source.kind or null == "git" then
      # builtins.fetchGit runs git as the user, so their credentials work. It needs only the commit, and no hash.
      builtins.fetchGit {
        inherit (source) url rev;
        allRefs = true;
        submodules = true;
      }
    else
      pkgs.fetchurl (
        {
          name = lib.strings.sanitizeDerivationName package.file; # A version's epoch has a `!`, as in 1!2.0.
          inherit (package) url sha256;
        }
        // lib.toFunction fetchArgs { inherit (package) name url; }
      );
in
if package.isBuilt then
  buildSource (
    buildEnvironmentOf package
    // {
      inherit package;
      src = fetched;
      subdirectory = if isLocalFolder then local.folderOf package else source.subdirectory or ".";
    }
  )
else
  fetched
