import ./recipe.nix { alwaysGpu = false; }
