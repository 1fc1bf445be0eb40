{
  python = "python312"; # The newest Python that upstream has a wheel for.
  systems = [ "x86_64-linux" ];
  # nixpkgs' packages for that Python are not in its binary cache. Pinned wheels need no compiling.
  options.requirementPins = ./requirements.json;
}
