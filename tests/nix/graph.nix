# pkgs/builder/lib/graph.nix on small made-up pins.
{ pkgs, ... }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) allHold;

  graphOf =
    root: wheels:
    import ../../pkgs/builder/lib/graph.nix { inherit lib; } {
      inherit root;
      wheels = lib.mapAttrs (
        name: wheel:
        {
          inherit name;
          version = "1";
          file = "native.whl";
          requires = [ ];
        }
        // wheel
      ) wheels;
      factsFor = import ../../pkgs/builder/lib/facts.nix { inherit lib; } ../../pkgs/facts;
      system = "x86_64-linux";
      traits = [ ];
    };

  # `expected` has the kinds of provider of the wheel "a" that are not empty.
  providers = wheels: expected: {
    inherit expected;
    expr = lib.filterAttrs (_: names: names != [ ]) (removeAttrs (graphOf null wheels).a.providers [ "outsideCycle" ]);
  };
  needs = libraries: requires: { inherit libraries requires; };
  pure = "made-up-none-any.whl";
in
{
  evaluate-graph = allHold "graph" {
    "a wheel with no library for others is looked through" = providers {
      a = needs false [ "b" ];
      b = needs false [ "c" ];
      c = needs true [ "d" ];
      d = needs true [ ];
    } { required = [ "c" ]; };

    "the record counts, not the tag" = providers {
      a = needs false [ "b" ];
      b = needs true [ ] // { file = pure; };
    } { required = [ "b" ]; };

    "with no record, native code counts" = providers {
      a.requires = [ "b" "c" ];
      b.file = pure;
      c = { };
    } { required = [ "c" ]; };

    "an extra's wheel counts if it is there" = providers {
      a = needs false [ ] // { optional = [ "absent" "b" ]; };
      b = needs true [ ];
    } { optional = [ "b" ]; };

    "a cycle with one provider is no cycle" = providers {
      a = needs false [ "z" ];
      z = needs true [ "a" ];
    } { required = [ "z" ]; };

    "with two, the first takes a copy of the other" = providers {
      a = needs true [ "z" ];
      z = needs true [ "a" ];
    } { inCycle = [ "z" ]; };

    "a release keeps its edges in a cycle" = {
      expr = lib.mapAttrs (_: wheel: wheel.requiresFromPin) (graphOf "a" {
        a.requires = [ "z" ];
        z.requires = [ "a" ];
      });
      expected = { a = [ "z" ]; z = [ ]; };
    };

    "what the pin lacks comes from the set" = {
      expr = (graphOf null { a.requires = [ "b" "c" ]; b = { }; }).a.requiresFromSet;
      expected = [ "c" ];
    };

    "a release gets what it recommends, and a project does not" = {
      expr = map (root: lib.elem "numpy" (graphOf root { torch = { }; }).torch.requiresFromSet) [ "torch" null ];
      expected = [ true false ];
    };
  };
}
