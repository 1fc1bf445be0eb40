import ./recipe.nix {
  attribute = "pytorch-bin";
  defaultVersion = "2.16.0";
  directory = ./pins;
}
