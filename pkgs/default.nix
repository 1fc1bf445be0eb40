# The overlays and `lib`. Nothing here needs a package set until it is applied to one.
let
  inherit (builtins) attrNames filter listToAttrs;
  catalogue = import ./catalogue.nix;

  everyName = attrNames catalogue ++ [
    "buildPinnedEnv"
    "buildPinnedWheel"
    "pythonUnshadowHook"
    "pythonVerifyImportsHook"
    "wheelRepairHook"
    "wheelmoor"
  ];

  # As nixpkgs' lib.genAttrs. No nixpkgs is at hand in this file.
  genAttrs =
    names: valueOf:
    listToAttrs (
      map (name: {
        inherit name;
        value = valueOf name;
      }) names
    );

  # An extension that adds `names` to a Python set. It skips a name that another extension of ours has
  # added, since the user may have overridden it in between. It adds no other name: with only
  # tensordict's overlay, the pytorch-bin that tensordict needs is not in the set.
  extensionFor =
    names: final: prev:
    let
      ours = import ./python-packages.nix final;
      present = prev.wheelmoorNames or { };
      new = filter (name: !present ? ${name}) names;
      # Each package's extension sees what the earlier ones have done.
      extend =
        added: name:
        let
          extension = catalogue.${name}.extension or (_: { });
        in
        added
        // {
          ${name} = ours.${name};
        }
        // extension {
          inherit final;
          prev = prev // added;
          package = ours.${name};
        };
    in
    builtins.foldl' extend { } new
    // {
      wheelmoorNames = present // genAttrs names (_: true);
    };

  # Ours go first, so that the user's extensions change our packages whatever the overlays' order.
  overlayFor = extensions: _final: prev: {
    pythonPackagesExtensions = extensions ++ prev.pythonPackagesExtensions;
  };

  pythonExtension = extensionFor everyName;
  only = name: extensionFor [ name ];
in
rec {
  inherit everyName;

  nixosModules.default =
    { lib, ... }:
    {
      nixpkgs.overlays = [ overlays.default ];
      # A list and not a predicate, since NixOS joins all modules' lists, but keeps only one predicate.
      nixpkgs.config.allowUnfreePackages = (import ./builder/lib/facts.nix { inherit lib; } ./facts).unfreeNames;

      # pyarrow's wheel looks for time zones only here, whatever TZDIR says. `L` replaces nothing.
      systemd.tmpfiles.rules = [ "L /usr/share/zoneinfo - - - - /etc/zoneinfo" ];
    };

  lib = {
    inherit pythonExtension;
    inherit (import ./builder/pin/systems.nix) pinnedSystems;

    projectOutputs = import ./project-outputs.nix { inherit lib overlays; };
    uv2nixOverlay = import ./builder/uv2nix.nix;

    # For nixpkgs' config: allows the unfree wheels that docs/licences.md names, and nothing else.
    allowUnfreePredicate = pkg: pkg.passthru.isWheelmoorWheel or false;
    # The same for every wheel that a pin holds, whatever its licence.
    allowPinnedPredicate = pkg: pkg ? passthru.isWheelmoorWheel;
  };

  overlays = genAttrs (attrNames catalogue) (name: overlayFor [ (only name) ]) // {
    default =
      final: prev:
      overlayFor [ pythonExtension ] final prev
      // {
        inherit (import ../hooks { pkgs = final; }) wheelRepairHook;
        inherit (import ./python-packages.nix final.python3.pkgs) wheelmoor;
        wheelmoor-uv = (import ./python-packages.nix final.python3.pkgs).programs.uvFor final.python3 { };
      };

    cpu = overlayFor [
      (only "pytorch-bin")
      (only "pytorch-bin-cpu")
      (final: _: { pytorch-bin = final.pytorch-bin-cpu; })
    ];

    replace-torch = overlayFor [
      (only "pytorch-bin")
      (import ./pytorch-bin/replace-torch.nix)
    ];
  };
}
