# Overrides, and users' own pins, at evaluation.
{ pkgs, ... }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; })
    allHold
    differs
    evaluates
    hasOnly
    marked
    refusedWith
    same
    ;
  madeUp = import ./made-up.nix { inherit pkgs; };

  ps = pkgs.python313.pkgs;
  torch = ps.pytorch-bin;

  user = projects: attrs: ps.buildPinnedWheel ({ pins = madeUp.release "demo" projects; } // attrs);
  licensed = license: user { demo = { inherit license; }; } { };
  isFree = license: evaluates (licensed license) && !(licensed license).meta.unfree;

  project = ps.buildPinnedEnv { pins = ./project/wheels.json; };
  differing = other: lib.attrNames (lib.filterAttrs (name: wheel: differs wheel other.wheels.${name}) project.wheels);
in
{
  evaluate-overrides = allHold "overrides" {
    "a user's pins" = (torch.override { pins = ./user-pins/torch-2.14.1.json; }).version == "2.14.1";
    "each kind keeps the others" =
      let
        changed = ((marked torch).overrideAttrs { other = "2"; }).override { withCompiler = false; };
      in
      changed.mark == "1" && changed.other == "2" && !lib.elem "compiler" changed.traits;
    "cxxdev and the toolkit follow overrideAttrs" =
      let
        changed = torch.overrideAttrs { mark = "1"; };
      in
      same (lib.head changed.cxxdev.propagatedBuildInputs) changed && differs changed.cudaToolkit torch.cudaToolkit;
    "a pinned package's dependants follow it" =
      let
        changed = torch.override { overrides = _: prev: { nvidia-nvjitlink = marked prev.nvidia-nvjitlink; }; };
      in
      hasOnly (marked torch.wheels.nvidia-nvjitlink) [ changed ]
      && differs changed.wheels.nvidia-cusparse torch.wheels.nvidia-cusparse
      && same changed.wheels.triton torch.wheels.triton;
    "replacing `wheels` is refused, with the way" = refusedWith [ "overrides = final: prev:" ] (
      torch.overrideAttrs (old: {
        passthru = old.passthru // {
          wheels = old.passthru.wheels // {
            triton = ps.pyyaml;
          };
        };
      })
    );
    "a misspelt package" = refusedWith [ "Triton" "lower case" ] (
      torch.override { overrides = _: _: { Triton = null; }; }
    );
    "cudaSupport selects GPU Paddle" =
      with pkgs.python312.pkgs;
      same (paddlepaddle.override { cudaSupport = true; }) paddlepaddle-gpu;
    "the family has our torch alone" = hasOnly torch [
      ps.tensordict
      ps.torchaudio-wheel
      ps.torchvision-wheel
    ];
    "tensordict takes another torch" = hasOnly ps.pytorch-bin-cpu [
      (ps.tensordict.override { torch = ps.pytorch-bin-cpu; })
    ];
    "the update script names the index" = lib.elem "--index" ps.pytorch-bin-cpu.updateScript;
  };

  evaluate-projects =
    let
      plain = madeUp.project {
        base = { };
        fast = { };
        tool = { };
      };
      request = {
        extras = [ "fast" ];
        groups = [ "dev" ];
      };
      parts.x86_64-linux."3.13" = {
        base = [ "base" ];
        extras.fast = [ "fast" ];
        groups.dev = [ "tool" ];
      };
      with' = change: args: ps.buildPinnedEnv ({ pins = plain // change; } // args);
      parted = with' { inherit parts request; };
      holds = expected: environment: {
        inherit expected;
        expr = lib.attrNames environment.wheels;
      };

      ownAt =
        location:
        with' {
          targets.x86_64-linux."3.13".own = {
            source = "own";
            requires = [ ];
          };
          sources.own = {
            inherit location;
            kind = "local";
            project = true;
          };
          builds.x86_64-linux."3.13".own = { };
        };
      src = ./python-hooks;
    in
    allHold "projects" {
      "all is the default" = holds [ "base" "fast" "tool" ] (parted { });
      "no group" = holds [ "base" "fast" ] (parted { groups = [ ]; });
      "a name in another spelling" = holds [ "base" "tool" ] (parted { groups = [ "Dev" ]; extras = [ ]; });
      "a group that was not pinned" = refusedWith [ "only dev" "--group docs" ] (parted { groups = [ "docs" ]; });
      "a pin with no parts" = refusedWith [ "Run `wheelmoor pin`" ] (with' { inherit request; } { groups = [ ]; });
      "a misspelt library" = refusedWith [ "Base" "lower case" ] (parted { libraries.Base = [ ]; });
      "without src, the project is left out" = holds [ ] (ownAt "flat" { });
      "with it, it is built" = evaluates (ownAt "absent/../flat" { inherit src; });
      "a folder that git does not have" = refusedWith [ "git add" ] (ownAt "absent" { inherit src; });
      "a folder outside" = refusedWith [ "outside `src`" ] (ownAt "flat/../../project" { inherit src; });
    };

  evaluate-users-pins = allHold "users-pins" {
    "torch is the set's one" = hasOnly torch [
      (user { demo.requires = [ "torch" "torchvision" ]; } { })
    ];
    "a requirement that the set lacks" = refusedWith [ "--with absent" "overrides" ] (
      user { demo.requires = [ "absent" ]; } { }
    );
    "it can be supplied" = evaluates (
      user { demo.requires = [ "absent" ]; } { overrides = _: _: { absent = ps.pyyaml; }; }
    );
    "free licences" = lib.all isFree [
      "MIT"
      "BSD License"
      "Apache 2.0"
      "MIT License, Apache License, Version 2.0"
      "Apache-2.0 WITH LLVM-exception"
      "BSD-3-Clause AND (MIT OR Apache-2.0)"
    ];
    "classifiers" = evaluates (
      user {
        demo = {
          license = "see the file";
          license_hints = [ "License :: OSI Approved :: MIT License" ];
        };
      } { }
    );
    "the predicate waves no unfree wheel through" = lib.all (license: refusedWith [ license ] (licensed license)) [
      "Proprietary"
      "Elastic-2.0"
      "MIT AND LicenseRef-Secret"
    ];
    "a project is no release" = refusedWith [ "buildPinnedEnv" ] (
      ps.buildPinnedWheel { pins = ./project/wheels.json; }
    );
    "a project shares NVIDIA's wheels with pytorch-bin" = {
      expr = lib.filter (
        name: lib.hasPrefix "nvidia-" name && project.wheels.${name}.drvPath != torch.wheels.${name}.drvPath
      ) (lib.attrNames torch.wheels);
      # NVSHMEM requires a wheel that has only headers. That is an input in a release, but not in a project.
      expected = [ "nvidia-nvshmem-cu13" ];
    };
    "a change to wheels with no library for others rebuilds no other" = rec {
      expr = differing (project.override { overrides = _: prev: lib.genAttrs expected (name: marked prev.${name}); });
      expected = [
        "markupsafe"
        "numpy"
        "sympy"
      ];
    };
    "a target that was not pinned" = refusedWith [ "--python" ] (
      pkgs.python312.pkgs.buildPinnedEnv { pins = ./project/wheels.json; }
    );
  };
}
