# Overlays, nixpkgs' `config` and the NixOS module, at evaluation.
{
  self,
  nixpkgs,
  pkgs,
}:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; })
    allHold
    evaluates
    hasOnly
    marked
    refusedWith
    same
    ;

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

  # Whether building `drv` would build nixpkgs' own jax or torch, whose version the stand-in gives as 0.
  buildsFrameworks =
    drv:
    let
      nodes = drvs: map (input: { key = input.drvPath; inherit input; }) (lib.filter lib.isDerivation drvs);
      inputs = lib.genericClosure {
        startSet = nodes [ drv ];
        operator = { input, ... }: nodes (input.nativeBuildInputs or [ ] ++ input.propagatedBuildInputs or [ ]);
      };
    in
    lib.any ({ input, ... }: lib.hasSuffix "-jax-0" input.name || lib.hasSuffix "-torch-0" input.name) inputs;
  cuda = setWith { cudaSupport = true; } [ default ];

  machine = nixpkgs.lib.nixosSystem {
    system = "x86_64-linux";
    specialArgs.wheelmoor = self;
    modules = [
      ../../templates/nixos/pytorch.nix
      { nixpkgs.config.allowUnfreePredicate = package: lib.getName package == "their-own"; }
    ];
  };
  isAllowed = name: evaluates (machine.pkgs.runCommand name { meta.license = lib.licenses.unfree; } "");
in
{
  evaluate-overlays = allHold "overlays" {
    "other packages are unchanged" = lib.all (name: same plain.${name} ps.${name}) [
      "numpy"
      "pyvers"
      "safetensors"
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
      (plain.pkgs.python313.override { packageOverrides = self.lib.pythonExtension; }).withPackages (set: [
        set.tensordict
      ])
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
          {
            cudaSupport = true;
            allowUnfree = true;
          }
          { system = "aarch64-linux"; }
        ];
  };

  evaluate-dependants =
    let
      module = machine.pkgs.python313.pkgs;
      sameEnvironment = select: same (plain.python.withPackages select) (module.python.withPackages select);
      old = pkgs.python312.pkgs;
    in
    allHold "dependants" {
      "torchrl is nixpkgs' own, under the NixOS module" = same module.torchrl plain.torchrl;
      "and where our unfree wheels are not allowed" =
        same (setWith { allowUnfreePredicate = _: false; } [ default ]).torchrl plain.torchrl;
      "so is an environment that lists tensordict beside it" = sameEnvironment (set: [ set.tensordict set.torchrl ]);
      "or beside nixpkgs' torch" = sameEnvironment (set: [ set.torch set.tensordict ]);
      "beside pytorch-bin, tensordict is ours" = hasOnly ps.tensordict [ ps.pytorch-bin ps.tensordict ];
      "a user's own variant is not exchanged" = hasOnly (marked ps.tensordict) [ ps.torch (marked ps.tensordict) ];
      "under replace-torch, torchrl gets our tensordict and one torch" =
        let
          set = setOf [ default replace-torch ];
        in
        hasOnly ps.tensordict [ set.torchrl ] && hasOnly torch [ set.torchrl ];
      "a dependant of Paddle gets ours" = hasOnly ps.paddlepaddle [ ps.paddlex ps.paddlepaddle ];
      "unless it would then have two builds of safetensors" =
        same old.paddlex plain.pkgs.python312.pkgs.paddlex
        && same (old.python.withPackages (set: [ set.paddlex set.paddlepaddle ])) (
          plain.pkgs.python312.withPackages (set: [ set.paddlex set.paddlepaddle ])
        );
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

  evaluate-cuda-support = allHold "cuda-support" {
    "our leave is enough, and no other framework is built" = lib.all (drv: evaluates drv && !buildsFrameworks drv) [
      cuda.tensordict
      (cuda.tensordict.override { fromSource = true; })
      cuda.paddlepaddle
      cuda.pkgs.python312.pkgs.paddlepaddle
      cuda.pkgs.python312.pkgs.paddlepaddle-gpu
    ];
    "the set's own safetensors would not do" = !evaluates cuda.safetensors && buildsFrameworks ps.safetensors;
    "Paddle is for GPUs where it can be" = cuda.pkgs.python312.pkgs.paddlepaddle.pname == "paddlepaddle-gpu";
    "nor is one built on a set that the cache lacks" =
      with pkgs.python312.pkgs;
      !buildsFrameworks paddlepaddle && !buildsFrameworks tensordict;
    "Paddle then goes with the set's safetensors" =
      with pkgs.python312.pkgs;
      hasOnly safetensors [ paddlepaddle safetensors ];
  };

  evaluate-unfree = allHold "unfree" {
    "unfree wheels, unless allowed" =
      refusedWith [ "allowUnfreePredicate" ]
        (setWith { allowUnfreePredicate = _: false; } [ default ]).pytorch-bin;
    "the NixOS module allows our packages" = with machine.pkgs; lib.all evaluates [
      python312.pkgs.paddlepaddle-gpu
      (python312.pkgs.pytorch-bin.override { version = "2.4.1"; })
      python313.pkgs.paddlepaddle
      python313.pkgs.pytorch-bin.cudaToolkit
      python313.pkgs.torchaudio-wheel
      python313.pkgs.torchvision-wheel
      (python313.pkgs.buildPinnedEnv { pins = ./project/wheels.json; })
    ];
    "the template allows the driver" = isAllowed "nvidia-x11";
    "the user's predicate holds too" = isAllowed "their-own";
    "nothing else is allowed" = !isAllowed "another";
  };
}
