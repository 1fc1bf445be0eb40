{
  python = "python312"; # The last that upstream has a wheel for.
  systems = [ "x86_64-linux" ];
  # nixpkgs' packages for that Python are not in its binary cache. These compile nothing.
  options.requirementPins = ./requirements.json;
}
