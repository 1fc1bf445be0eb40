# Where a member's wheel comes from: an index, the user's own folder, or a build of its source.
{
  lib,
  pkgs,
  buildSource,
}:
{
  fetchArgs,
  local, # From pin/local.nix.
  # Given a member that is built, source.nix's `python`, `buildInputs` and `nativeBuildInputs`.
  inputsFor,
}:
member:
let
  inherit (member) source;
  isLocalFolder = member.isLocal && local.isFolder member;

  tree =
    if isLocalFolder then
      local.tree # All of it: a member may read files from above its own folder.
    else if member.isLocal then
      local.fileOf member
    else if source.kind or null == "git" then
      # Nix itself runs git for this, as the user, so their logins work and the commit is the hash.
      builtins.fetchGit {
        inherit (source) url rev;
        allRefs = true;
        submodules = true;
      }
    else
      pkgs.fetchurl (
        {
          name = lib.strings.sanitizeDerivationName member.file; # An epoch has a `!`.
          inherit (member) url sha256;
        }
        // lib.toFunction fetchArgs { inherit (member) name url; }
      );
in
if member.isBuilt then
  buildSource (
    inputsFor member
    // {
      inherit member tree;
      subdirectory = if isLocalFolder then local.folderOf member else source.subdirectory or ".";
    }
  )
else
  tree
