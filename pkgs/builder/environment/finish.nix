# Shell code that finishes the environment at $out, which links its members together, and checks it.
{
  lib,
  pkgs,
  hookPrograms,
  isCached,
  python,
}:
# Apart from these three, the arguments are the fields of Environment in
# python/wheelmoor/builder/environment/verify.py.
{
  facts, # Those of each member.
  isChecked ? true,
  pinReport ? null, # From stale.nix.
  ...
}@arguments:
let
  # The environment links tkinter if a member imports it, which only the build can see. So every
  # environment takes it as an input, but not where Nix would have to compile it first.
  tkinter =
    if python.pkgs.tkinter == null then
      null
    else if isCached then
      python.pkgs.tkinter
    else if lib.any (known: known.tkinter or false) facts then
      python.pkgs.tkinter.overridePythonAttrs { doCheck = false; } # Its tests start an X server.
    else
      null;

  # A file, as Linux allows a variable only 128 KiB.
  description = pkgs.writeText "environment.json" (
    builtins.toJSON (
      removeAttrs arguments [ "facts" "isChecked" "pinReport" ]
      // lib.optionalAttrs (tkinter != null) { tkinter = "${tkinter}/${python.sitePackages}"; }
    )
  );
in
{
  inherit description tkinter;
  script = lib.optionalString (pinReport != null) ''
    if [[ -s ${pinReport} ]]; then
      echo "error: $(<${pinReport})" >&2
      exit 1
    fi
  ''
  + ''
    ${hookPrograms}/wheelmoor-hook ${if isChecked then "link,verify" else "link"} \
      environment=${description} "prefix=$out" sitePackages=${python.sitePackages} \
      "python=$out/bin/${python.executable}" "store=$NIX_STORE" "NIX_BUILD_CORES=$NIX_BUILD_CORES" \
      ${lib.optionalString pkgs.stdenv.hostPlatform.isLinux "pythonVerifyStoreOnly=1"}
  '';
}
