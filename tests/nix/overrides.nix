# Overrides and overlays, at evaluation.
{
  self,
  nixpkgs,
  pkgs,
}:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) allHold evaluates refusedWith;
  madeUp = import ./made-up.nix { inherit pkgs; };

  setWith =
    config: overlays:
    (import nixpkgs {
      system = config.system or "x86_64-linux";
      config = { inherit (self.lib) allowUnfreePredicate; } // removeAttrs config [ "system" ];
      inherit overlays;
    }).python313.pkgs;
  setOf = setWith { };
  extension = change: _: prev: { pythonPackagesExtensions = prev.pythonPackagesExtensions ++ [ change ]; };
  inherit (self.overlays) cpu default replace-torch;

  ps = pkgs.python313.pkgs;
  torch = ps.pytorch-bin;
  plain = setOf [ ];
  replaced = setOf [ replace-torch ];

  same = a: b: a.drvPath == b.drvPath;
  named = name: drvs: map (m: m.drvPath) (lib.filter (m: m.pname or "" == name) (ps.requiredPythonModules drvs));
  hasOnly = wanted: drvs: lib.unique (named wanted.pname drvs) == [ wanted.drvPath ];
  marked = package: package.overridePythonAttrs { mark = "1"; };

  permutations =
    list:
    if list == [ ] then
      [ [ ] ]
    else
      lib.concatMap (first: map (rest: [ first ] ++ rest) (permutations (lib.remove first list))) list;
  inAnyOrder =
    overlays: holds:
    lib.all (order: holds (setOf (map (name: overlays.${name}) order))) (
      permutations (lib.attrNames overlays)
    );

  user = projects: attrs: ps.buildPinnedWheel ({ pins = madeUp.release "demo" projects; } // attrs);
  licensed = license: user { demo = { inherit license; }; } { };
  isFree = license: evaluates (licensed license) && !(licensed license).meta.unfree;

  project = ps.buildPinnedEnv { pins = ./project/wheels.json; };
  differing = other: lib.attrNames (lib.filterAttrs (name: wheel: !same wheel other.wheels.${name}) project.wheels);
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
      same (lib.head changed.cxxdev.propagatedBuildInputs) changed && !same changed.cudaToolkit torch.cudaToolkit;
    "a member's dependants follow it" =
      let
        changed = torch.override { overrides = _: prev: { nvidia-nvjitlink = marked prev.nvidia-nvjitlink; }; };
      in
      hasOnly (marked torch.wheels.nvidia-nvjitlink) [ changed ]
      && !same changed.wheels.nvidia-cusparse torch.wheels.nvidia-cusparse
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
    "a misspelt member" = refusedWith [ "Triton" "lower case" ] (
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

  evaluate-overlays = allHold "overlays" {
    "other packages are unchanged" = lib.all (name: same plain.${name} ps.${name}) [
      "numpy"
      "scipy"
      "torch"
    ];
    "so are environments" = same (plain.python.withPackages (set: [ set.scipy ])) (
      ps.python.withPackages (set: [ set.scipy ])
    );
    "each small overlay gives its package" = lib.all (name: same (setOf [ self.overlays.${name} ]).${name} ps.${name}) (
      lib.remove "paddlepaddle-gpu" (lib.attrNames (import ../../pkgs/catalogue.nix))
    );
    "and no other" = same (setOf [ self.overlays.pytorch-bin ]).tensordict plain.tensordict;
    "the bare extension" = evaluates (
      (plain.pkgs.python313.override { packageOverrides = self.lib.pythonExtension; }).withPackages (set: [ set.tensordict ])
    );
    "an overridden pytorch-bin is the one torch, in any order" = inAnyOrder {
      inherit default replace-torch;
      inherit (self.overlays) tensordict;
      user = extension (_: prev: { pytorch-bin = marked prev.pytorch-bin; });
    } (set: hasOnly (marked torch) [ set.torch set.tensordict set.torchvision-wheel ]);
    "so is an overridden torch" = inAnyOrder {
      inherit default replace-torch;
      again = default;
      user = extension (_: prev: { torch = marked prev.torch; });
    } (set: hasOnly (marked torch) [ set.torch set.tensordict ]);
    "the CPU overlay moves the family, in any order" = inAnyOrder { inherit cpu default replace-torch; } (
      set: hasOnly ps.pytorch-bin-cpu [ set.torch set.pytorch-bin set.tensordict ]
    );
    "its companions give the command that pins them" =
      let
        set = setOf [ default cpu ];
      in
      refusedWith [ "wheelmoor pin 'torchvision==0.28.*' --index" "/cpu " ] set.torchvision-wheel
      && refusedWith [ "wheelmoor pin 'torchaudio' --with torchcodec --index" ] set.torchaudio-wheel;
    "nixpkgs' Paddle stays where we have none" =
      lib.all (config: same (setWith config [ default ]).paddlepaddle (setWith config [ ]).paddlepaddle)
        [
          { cudaSupport = true; }
          { system = "aarch64-linux"; }
        ];
  };

  evaluate-replace-torch = allHold "replace-torch" {
    "torch is ours" = same replaced.torch torch;
    "and so is triton" = hasOnly torch.wheels.triton [
      replaced.torch
      replaced.triton
      replaced.triton-cuda
    ];
    "dependants may pass nixpkgs' arguments" =
      let
        overridden = replaced.torch.override {
          inherit (pkgs) cudaPackages;
          cudaSupport = true;
          gpuTargets = [ "8.9" ];
          rocmSupport = false;
          triton = null;
        };
      in
      same overridden torch && overridden.cudaSupport && overridden.cudaCapabilities == [ "8.9" ];
    "but no others" = refusedWith [ "no option `cudaSuport`" ] (torch.override { cudaSuport = true; });
    "by default they compile no CUDA" = with replaced.torch; !cudaSupport && !rocmSupport && cudaCapabilities == [ ];
    "ROCm is refused by name" = refusedWith [ "ROCm" ] (setWith { rocmSupport = true; } [ replace-torch ]).torch;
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
    "a project is no release" = refusedWith [ "buildPinnedEnv" ] (ps.buildPinnedWheel { pins = ./project/wheels.json; });
    "a project shares NVIDIA's wheels with pytorch-bin" = lib.all (name: same project.wheels.${name} torch.wheels.${name}) (
      lib.filter (lib.hasPrefix "nvidia-") (lib.attrNames torch.wheels)
    );
    "a change to a pure wheel rebuilds no other" =
      differing (project.override { overrides = _: prev: { sympy = marked prev.sympy; }; }) == [ "sympy" ];
    "a target that was not pinned" = refusedWith [ "--python" ] (
      pkgs.python312.pkgs.buildPinnedEnv { pins = ./project/wheels.json; }
    );
  };
}
