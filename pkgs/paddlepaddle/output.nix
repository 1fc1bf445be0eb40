{
  # Upstream has no 3.3.1 wheel for Linux on Arm.
  systems = [
    "aarch64-darwin"
    "x86_64-linux"
  ];
}
