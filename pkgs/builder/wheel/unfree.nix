# Why nixpkgs would refuse some of these wheels, or null. Its own message would send the user through
# them one name at a time.
{ lib, pkgs }:
label: packages:
let
  isRefused = package: package.meta.unfree or false && !package.meta.available or true;
  refused = lib.filter (package: package ? isWheelmoorWheel && isRefused package) packages;
  others = lib.filter (package: !package.isWheelmoorWheel) refused;

  stated = package: "  ${package.pname}: ${package.declaredLicense}\n";
  quoted = lib.concatMapStrings (package: ''"${package.pname}" '') others;
in
if refused == [ ] || !pkgs.config.allowNonSource or true then
  null
else if others == [ ] then
  ''
    ${label} holds unfree code: NVIDIA's CUDA libraries or Intel's MKL.
    To allow wheelmoor's wheels and nothing else, set this in nixpkgs' `config`:
      allowUnfreePredicate = wheelmoor.lib.allowUnfreePredicate;
    On NixOS, import wheelmoor.nixosModules.default instead. `allowUnfree = true;` works too.
  ''
else
  ''
    ${label} holds wheels whose licences are unfree or not known to wheelmoor:
    ${lib.concatMapStrings stated others}If you accept them, set this in nixpkgs' `config`:
      allowUnfreePredicate = pkg: wheelmoor.lib.allowUnfreePredicate pkg || builtins.elem (pkg.pname or "") [ ${quoted}];
    If one is in fact free, set its `meta.license` through `overrides`.
  ''
