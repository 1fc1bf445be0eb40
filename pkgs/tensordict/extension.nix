{ final, prev, ... }:
{
  # It tests with jax. Only tensordict and its dependants use it, and they must share one.
  ${if prev ? pyvers then "pyvers" else null} = import ../builder/untested.nix final prev.pyvers;
}
