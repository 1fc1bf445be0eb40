# A message that says how to allow all the unfree packages in `wheels`, or null if nixpkgs refuses none. nixpkgs'
# own message names one package at a time, and torch depends on more than a dozen unfree NVIDIA wheels.
{ lib, pkgs }:
label: wheels:
let
  isRefused = wheel: wheel.meta.unfree or false && !wheel.meta.available or true;
  refused = lib.filter (wheel: wheel ? isWheelmoorWheel && isRefused wheel) wheels;
  undocumented = lib.filter (wheel: !wheel.isWheelmoorWheel) refused;

  licenseLines = lib.concatMapStrings (wheel: "  ${wheel.pname}: ${wheel.declaredLicense}\n") undocumented;
  quotedNames = lib.concatMapStringsSep " " (wheel: ''"${wheel.pname}"'') undocumented;
  isListed = ''builtins.elem (pkg.pname or "") [ ${quotedNames} ]'';
in
# With `allowNonSource = false`, nixpkgs refuses the wheels as binaries, and this advice would not help.
if refused == [ ] || !pkgs.config.allowNonSource or true then
  null
else if undocumented == [ ] then
  ''
    ${label} holds unfree code: NVIDIA's CUDA libraries or Intel's MKL.
    To allow wheelmoor's wheels and nothing else, set this in nixpkgs' `config`:
      allowUnfreePredicate = wheelmoor.lib.allowUnfreePredicate;
    On NixOS, import wheelmoor.nixosModules.default instead. `allowUnfree = true;` works too.
  ''
else
  ''
    ${label} holds wheels whose licences are unfree or not known to wheelmoor:
    ${licenseLines}If you accept them, set this in nixpkgs' `config`:
      allowUnfreePredicate = pkg: wheelmoor.lib.allowUnfreePredicate pkg || ${isListed};
    If one is in fact free, set its `meta.license` through `overrides`.
  ''
