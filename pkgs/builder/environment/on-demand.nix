# tkinter and the keyboard layouts, which an environment gets only if one of its wheels needs them. Only
# the build can see that, so they are inputs of every environment, and stay in its closure only if used.
{
  lib,
  pkgs,
  isCached,
  python,
}:
factsOfPackages:
let
  # Where the binary cache lacks tkinter, Nix must compile it. That is worth the wait only for a package
  # that is known to open windows with it, such as matplotlib.
  tkinter =
    if python.pkgs.tkinter == null then
      null
    else if isCached then
      python.pkgs.tkinter
    else if lib.any (facts: facts.tkinter or false) factsOfPackages then
      python.pkgs.tkinter.overridePythonAttrs { doCheck = false; } # Its tests start an X server.
    else
      null;

  # Older nixpkgs, which the oldest releases of torch need, has only the second name.
  xkeyboardConfig = pkgs.xkeyboard-config or pkgs.xkeyboard_config;
in
{
  inherit tkinter;
  keyboard_layouts = if pkgs.stdenv.hostPlatform.isLinux then "${xkeyboardConfig}/share/X11/xkb" else null;
}
