# The build from PyTorch's CPU index.
import ../pytorch-bin/recipe.nix {
  attribute = "pytorch-bin-cpu";
  defaultVersion = "2.13.0+cpu";
  directory = ./pins;
  cpuOnly = true;
}
