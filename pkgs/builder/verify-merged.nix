# Shell code that imports each of `members` in the environment at $out, which links them together.
{
  lib,
  pkgs,
  hookPrograms,
  python,
}:
{
  members,
  # Projects that the resolver did not choose. Only requirements on these are checked.
  unsettled ? [ ],
}:
''
  ${hookPrograms}/wheelmoor-hook verify environment "prefix=$out" sitePackages=${python.sitePackages} \
    "python=$out/bin/${python.executable}" "store=$NIX_STORE" "NIX_BUILD_CORES=$NIX_BUILD_CORES" \
    ${lib.escapeShellArgs (
      map (member: "wheelMembers=${member}") members
      ++ map (name: "unsettled=${name}") unsettled
      ++ lib.optional pkgs.stdenv.hostPlatform.isLinux "pythonVerifyStoreOnly=1"
    )}
''
