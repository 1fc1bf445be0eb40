# Shell code that finishes and checks the environment at $out, which links `members` together.
{
  lib,
  pkgs,
  hookPrograms,
  python,
}:
{
  members,
  # Lists of projects, and a smaller environment: see Plan in python/wheelmoor/plan/model.py.
  asked,
  helpers,
  unsettled ? [ ],
  deferred ? [ ],
  base ? null,
}:
let
  each = key: map (value: "${key}=${value}");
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
      ++ each "tkinter" (lib.optional (python.pkgs.tkinter != null) "${python.pkgs.tkinter}/${python.sitePackages}")
      ++ each "base" (lib.optional (base != null) base)
      ++ lib.optional pkgs.stdenv.hostPlatform.isLinux "pythonVerifyStoreOnly=1"
    )}
''
