{
  lib,
  builder,
  torch,
  version ? null,
  pins ? null,
  overrides ? _: _: { },
}:
let
  minor = version: builtins.fromJSON (lib.elemAt (builtins.splitVersion version) 1);

  problem =
    pin:
    import ../pytorch-bin/companion.nix { inherit lib pin torch; } {
      project = "torchvision";
      # torchvision 0.(N+15) is for torch 2.N. From 0.29 on, it works with later releases of torch too.
      fits = minor pin.version == minor torch.version + 15 || (minor pin.version >= 29 && minor torch.version >= 14);
      series = if minor torch.version >= 14 then null else "0.${toString (minor torch.version + 15)}";
    };
in
builder.buildRelease {
  inherit problem version;
  attribute = "torchvision-wheel";
  projects = [ "torchvision" ];
  directory = ./pins;
  defaultVersion = "0.29.2";
  provided = { inherit torch; };
} { inherit overrides pins; }
