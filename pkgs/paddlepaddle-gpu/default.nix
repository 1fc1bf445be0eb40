import ../paddlepaddle/recipe.nix { alwaysGpu = true; }
