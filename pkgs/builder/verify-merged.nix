# Shell code that finishes and checks the environment at $out, which links `members` together.
{
  lib,
  pkgs,
  hookPrograms,
  python,
}:
{
  members,
  facts, # Those of each member.
  # Lists of projects, and a smaller environment: see Plan in python/wheelmoor/plan/model.py.
  asked,
  helpers,
  unsettled ? [ ],
  deferred ? [ ],
  base ? null,
}:
let
  each = key: map (value: "${key}=${value}");

  # The environment links tkinter if a member imports it, which only the build can see. So every
  # environment takes it as an input, but not where Nix would have to compile it first.
  tkinter =
    if python.pkgs.tkinter == null then
      null
    else if import ./is-cached.nix { inherit lib pkgs python; } then
      python.pkgs.tkinter
    else if lib.any (known: known.tkinter or false) facts then
      python.pkgs.tkinter.overridePythonAttrs { doCheck = false; } # Its tests start an X server.
    else
      null;
in
''
  ${hookPrograms}/wheelmoor-hook verify environment "prefix=$out" sitePackages=${python.sitePackages} \
    "python=$out/bin/${python.executable}" "store=$NIX_STORE" "NIX_BUILD_CORES=$NIX_BUILD_CORES" \
    ${lib.escapeShellArgs (
      each "wheelMembers" members
      ++ each "asked" asked
      ++ each "helpers" helpers
      ++ each "unsettled" unsettled
      ++ each "deferred" deferred
      ++ each "tkinter" (lib.optional (tkinter != null) "${tkinter}/${python.sitePackages}")
      ++ each "base" (lib.optional (base != null) base)
      ++ lib.optional pkgs.stdenv.hostPlatform.isLinux "pythonVerifyStoreOnly=1"
    )}
''
