# What must hold at evaluation: on other systems, and for bad requests.
{ self, pkgs }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) allHold evaluates refusedWith;

  ps = pkgs.python313.pkgs;
  ps312 = pkgs.python312.pkgs;
  torch = ps.pytorch-bin;
  arm = self.legacyPackages.aarch64-linux.python313Packages;
  mac = self.legacyPackages.aarch64-darwin.python313Packages;

  withPins = change: torch.override { pins = change (lib.importJSON ../../pkgs/pytorch-bin/pins/2.16.0.json); };

  fromSource = set: set.tensordict.override { fromSource = true; };
  oldSource =
    system:
    let
      set = self.legacyPackages.${system}.python312Packages;
    in
    set.tensordict.override {
      fromSource = true;
      version = "0.5.0";
      torch = set.pytorch-bin.override { version = "2.4.1"; };
    };
in
{
  evaluate-systems = allHold "systems" (
    lib.mapAttrs (_: packages: lib.all evaluates (lib.attrValues packages)) self.packages
    // {
      "Arm gets Arm wheels" = lib.hasInfix "aarch64" arm.pytorch-bin.src.name;
      "macOS gets no CUDA" = mac.pytorch-bin.wheels == { } && !mac.pytorch-bin.cudaSupport;
      "MKL's licence is stated for x86_64 only" =
        lib.elem lib.licenses.issl torch.meta.license
        && !lib.elem lib.licenses.issl arm.pytorch-bin.meta.license;
      "CUDA's licence is stated" = lib.elem lib.licenses.nvidiaCudaRedist torch.meta.license;
      "the flake's GPU Paddle takes nothing else of the Python 3.12 set" = lib.all (
        module: module ? isFromPin || module.pname == "python3"
      ) self.packages.x86_64-linux.paddlepaddle-gpu.requiredPythonModules;
      "Paddle's LAPACK is tried where it needs no Homebrew" =
        let
          triesLapack = set: lib.any (lib.hasSuffix "paddle_lapack.py") set.paddlepaddle.facts.scripts;
        in
        triesLapack ps && !triesLapack mac;
      "platforms follow the pins" = ps312.paddlepaddle-gpu.meta.platforms == [ "x86_64-linux" ];
    }
  );

  evaluate-refusals = allHold "refusals" {
    "an unpinned version" = refusedWith [ "1.11.0, 2.4.1, 2.16.0" "wheelmoor pin torch==2.9.0" ] (
      torch.override { version = "2.9.0"; }
    );
    "an interpreter with no wheel" = refusedWith [ "Python 3.13" "3.7, 3.8, 3.9, 3.10" "must supply" ] (
      torch.override { version = "1.11.0"; }
    );
    "a system with no wheel" = refusedWith [ "aarch64-linux" "x86_64-linux:" ] arm.paddlepaddle-gpu;
    "a refused package can be overridden" = evaluates (
      ps.paddlepaddle-gpu.override { cudaSupport = false; }
    );
    "a deleted release" = refusedWith [ "deleted" ] (ps.paddlepaddle.override { version = "2.5.0"; });
    "OpenSSL 1.1" = refusedWith [ "OpenSSL 1.1" "Python 3.10" ] (
      ps.paddlepaddle-gpu.override { version = "2.5.0"; }
    );
    "Paddle 3 for GPUs" = refusedWith [ "own index" ] (
      ps.paddlepaddle-gpu.override { version = "3.3.1"; }
    );
    "old tensordict with new torch" = refusedWith [ "2.4.1" ] (
      ps312.tensordict.override { version = "0.5.0"; }
    );
    "the same, from source" = refusedWith [ "2.4.1" ] (
      (fromSource ps).override { version = "0.5.0"; }
    );
    "a tag with no recipe" = refusedWith [ "0.13.0, 0.5.0" ] (
      (fromSource ps).override { version = "0.9.0"; }
    );
    "ROCm" = refusedWith [ "ROCm" ] (torch.override { rocmSupport = true; });
    "an unknown pin format" = refusedWith [ "format 4" ] (withPins (pins: pins // { format = 4; }));
    "an edited version" = refusedWith [ "Editing the version" ] (withPins (pins: pins // { version = "2.17.0"; }));
    "a missing hash" = refusedWith [ "sha256" ] (
      withPins (pins: pins // { wheels = lib.mapAttrs (_: wheel: removeAttrs wheel [ "sha256" ]) pins.wheels; })
    );
    "a version that contradicts the pins" = refusedWith [ "Leave `version` out" ] (
      torch.override {
        version = "2.16.0";
        pins = ./user-pins/torch-2.14.1.json;
      }
    );
    "CUDA's pins for the CPU build" = refusedWith [ "CUDA build" ] (
      ps.pytorch-bin-cpu.override { pins = ./user-pins/torch-2.14.1.json; }
    );
    "an unpinned CPU version keeps to its index" = refusedWith [ "torch==2.9.0 --index" "/cpu " ] (
      ps.pytorch-bin-cpu.override { version = "2.9.0"; }
    );
    "a file that holds no pins" = refusedWith [ "not a pin file" ] (torch.override { pins = ../../flake.lock; });
    "another project's pins" = refusedWith [ "pins torchvision" ] (
      torch.override { pins = ../../pkgs/torchvision-wheel/pins/0.29.2.json; }
    );
    "a missing pin file" = refusedWith [ "git add" ] (torch.override { pins = ./absent.json; });
    "Paddle on Python 3.14" = refusedWith [ "Python 3.14" "3.12, 3.13" ] pkgs.python314.pkgs.paddlepaddle;
    "the predicate allows nothing else" =
      !evaluates (pkgs.runCommand "torch" { meta.license = lib.licenses.unfree; } "");
    "both Paddles in one environment" =
      !evaluates (
        pkgs.python312.withPackages (set: [
          set.paddlepaddle
          set.paddlepaddle-gpu
        ])
      );
  };

  evaluate-tags = allHold "tags" {
    "tensordict's tags, on each system" = lib.all (
      system: evaluates (fromSource self.legacyPackages.${system}.python313Packages) && evaluates (oldSource system)
    ) (lib.attrNames self.packages);
  };
}
