# What an environment gets only if one of its wheels turns out to need it. Only the build can see that,
# so each is an input of every environment, and stays in the closure only if it is used.
{
  lib,
  pkgs,
  isCached,
  python,
}:
facts: # Those of each wheel.
let
  # Where the binary cache lacks it, Nix would have to compile it first.
  tkinter =
    if python.pkgs.tkinter == null then
      null
    else if isCached then
      python.pkgs.tkinter
    else if lib.any (known: known.tkinter or false) facts then
      python.pkgs.tkinter.overridePythonAttrs { doCheck = false; } # Its tests start an X server.
    else
      null;
in
{
  inherit tkinter;
  # Older nixpkgs, which the oldest releases need, has only the second name.
  keyboard_layouts =
    if pkgs.stdenv.hostPlatform.isLinux then "${pkgs.xkeyboard-config or pkgs.xkeyboard_config}/share/X11/xkb" else null;
}
