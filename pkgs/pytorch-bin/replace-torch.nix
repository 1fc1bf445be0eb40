# An extension that makes pytorch-bin the set's `torch`.
final: prev:
let
  inherit (final.pkgs) config;

  # torch brings its own triton, and an environment can't hold two. So the set's triton becomes torch's.
  # nixpkgs calls `triton.override` to make variants. A wheel has none, so there it changes nothing.
  fromTorch =
    name:
    let
      wheel = final.torch.wheels.${name} // {
        override = _: wheel;
      };
    in
    if final.torch ? wheels.${name} then wheel else prev.${name};
in
{
  # As in nixpkgs, config.cudaSupport decides whether dependants compile CUDA code, which takes
  # nixpkgs' own unfree toolkit. The wheel has CUDA either way.
  torch = final.pytorch-bin.override {
    cudaSupport = config.cudaSupport or false;
    rocmSupport = config.rocmSupport or false;
  };

  triton = fromTorch "triton";
  cuda-bindings = fromTorch "cuda-bindings";
  cuda-pathfinder = fromTorch "cuda-pathfinder";
}
