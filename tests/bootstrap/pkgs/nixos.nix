# lib.nixosSystem for the few options that the template and the docs set. Like NixOS, it makes
# `pkgs` from the nixpkgs.* options and refuses an option that it does not know. It boots nothing.
{
  modules,
  specialArgs ? { },
  system ? null,
}:
let
  lib = import ./lib.nix;

  known = [
    "environment.systemPackages"
    "hardware.graphics.enable"
    "hardware.nvidia.open"
    "networking.firewall.allowedTCPPorts"
    "nixpkgs.config"
    "nixpkgs.hostPlatform"
    "nixpkgs.overlays"
    "services.xserver.videoDrivers"
    "system.stateVersion"
    "systemd.services"
    "systemd.tmpfiles.rules"
  ];

  load =
    module:
    let
      value = if builtins.isPath module then import module else module;
      set = if builtins.isFunction value then value (specialArgs // { inherit lib pkgs; }) else value;
    in
    [ (removeAttrs set [ "imports" ]) ] ++ lib.concatMap load (set.imports or [ ]);

  merge =
    prefix: sets:
    builtins.zipAttrsWith (
      name: values:
      let
        option = prefix + name;
      in
      if lib.elem option known then
        if lib.isList (lib.head values) then
          lib.concatLists values
        else if lib.isAttrs (lib.head values) then
          # As on NixOS, lists are joined, but of two predicates only one is kept.
          lib.mergeAttrsList values
          // lib.optionalAttrs (option == "nixpkgs.config") {
            allowUnfreePackages = lib.concatMap (value: value.allowUnfreePackages or [ ]) values;
          }
        else
          lib.head values
      else if lib.any (lib.hasPrefix "${option}.") known then
        merge "${option}." values
      else
        throw "The stand-in for NixOS has no option `${option}'."
    ) sets;

  config = merge "" (lib.concatMap load modules);

  pkgs = import ./. {
    system = config.nixpkgs.hostPlatform or system;
    overlays = config.nixpkgs.overlays or [ ];
    config = config.nixpkgs.config or { };
  };
in
{
  inherit config pkgs;
}
