{ pkgs, wheelmoor, ... }:
{
  # The overlay, permission for wheelmoor's unfree wheels, and a link that pyarrow needs.
  imports = [ wheelmoor.nixosModules.default ];

  # NVIDIA's driver is unfree too. This list adds to whatever your other modules allow.
  nixpkgs.config.allowUnfreePackages = [
    "nvidia-kernel-modules"
    "nvidia-settings"
    "nvidia-x11"
  ];

  # These put NVIDIA's driver into /run/opengl-driver, with or without a desktop.
  hardware.graphics.enable = true;
  services.xserver.videoDrivers = [ "nvidia" ];
  hardware.nvidia.open = true; # For Turing and later, as is CUDA 13.

  environment.systemPackages = [
    (pkgs.python313.withPackages (ps: [
      ps.pytorch-bin
      ps.tensordict
      ps.torchvision-wheel
    ]))
  ];
}
