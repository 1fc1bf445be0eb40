{
  lib,
  builder,
  torch,
  version ? null,
  pins ? null,
  overrides ? _: _: { },
}:
let
  series = lib.versions.majorMinor;
  # torchaudio 2.N is for torch 2.N. From 2.11 on, it works with later releases of torch too.
  isStable = version: lib.versionAtLeast version "2.11";

  problem =
    pin:
    import ../pytorch-bin/companion.nix { inherit lib pin torch; } {
      project = "torchaudio";
      fits = series pin.version == series torch.version || (isStable pin.version && isStable torch.version);
      series = if isStable torch.version then null else series torch.version;
      also = lib.optional (lib.versionAtLeast torch.version "2.9") "torchcodec";
    };
in
builder.buildRelease {
  inherit problem version;
  attribute = "torchaudio-wheel";
  projects = [ "torchaudio" ];
  directory = ./pins;
  defaultVersion = "2.11.1";
  provided = { inherit torch; };
} { inherit overrides pins; }
