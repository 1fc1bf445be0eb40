# What differs between the two systems that the stand-in builds for. Any other system is only
# evaluated, with x86_64's packages.
system:
let
  x86 = {
    system = "x86_64-linux";
    triplet = "x86_64-linux-gnu";
    loader = "ld-linux-x86-64.so.2";
    condaPlatform = "linux-64";
    script = file: file;
  };

  arm = {
    system = "aarch64-linux";
    triplet = "aarch64-linux-gnu";
    loader = "ld-linux-aarch64.so.1";
    condaPlatform = "linux-aarch64";
    script =
      file:
      builtins.toFile (baseNameOf file) (
        builtins.replaceStrings (builtins.attrNames forArm) (builtins.attrValues forArm) (builtins.readFile file)
      );
  };

  # The shell scripts are written for x86_64. On Arm, each of these texts takes the place of its key.
  forArm = {
    ${x86.triplet} = arm.triplet;
    ${x86.loader} = arm.loader;
    "lib(64|/${x86.triplet})" = "lib(/${arm.triplet})?"; # Arm's loader is in /lib, not /lib64.
    ${x86Instructions} = builtins.readFile ./seal-loader-aarch64.sh;
    # unpack-debs.sh runs x86_64's patchelf, so these stay.
    "helper/usr/lib/${x86.triplet}" = "helper/usr/lib/${x86.triplet}";
    "$lib/${x86.loader}" = "$lib/${x86.loader}";
  };
  x86Instructions = builtins.head (builtins.match ".*\n(uses=.*\ndone\n).*" (builtins.readFile ./seal-loader.sh));
in
if system == arm.system then arm else x86
