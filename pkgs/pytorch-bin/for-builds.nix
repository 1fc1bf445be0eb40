# The CUDA toolkit, for a source whose build requires a torch that has one.
{
  lib,
  pkgs,
  builder,
}:
{
  graph,
  wheels,
  tools,
  python, # An environment that has `wheels`.
}:
let
  toolkit = import ./cuda-toolkit.nix {
    inherit
      builder
      lib
      pkgs
      python
      ;
    attribute = "torch";
    torch = {
      inherit tools wheels;
      inherit (graph.torch) traits version;
    };
  };
in
lib.optional (graph ? torch && toolkit.refusal == null) toolkit
