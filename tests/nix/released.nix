# What the releases offered to flakes. tests/released holds the rest of their interface.
{ self, pkgs }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) allHold evaluates sandboxed;

  has = set: lib.all (name: set ? ${name});
  ps = pkgs.python313.pkgs;
  ps312 = pkgs.python312.pkgs;

  everywhere = [
    "default"
    "pytorch-bin"
    "tensordict"
    "torchvision-wheel"
    "wheelmoor"
  ];
  inEverySet = [
    "paddlepaddle"
    "paddlepaddle-gpu"
    "pythonUnshadowHook"
    "pythonVerifyImportsHook"
    "pytorch-bin"
    "pytorch-bin-cpu"
    "tensordict"
    "torchvision-wheel"
    "wheelRepairHook"
    "wheelmoor"
  ];
  onEachSystem = holds: lib.all holds [
    "aarch64-darwin"
    "aarch64-linux"
    "x86_64-linux"
  ];

  gives =
    version: package: options:
    let
      result = package.override options;
    in
    result.version == version && evaluates result;
  torch24 = ps312.pytorch-bin.override { version = "2.4.1"; };
in
{
  released-project-pin = sandboxed "released-project-pin" ''
    bare ${(ps.buildPinnedEnv { pins = ../released/1ed630c/project.pin.json; }).interpreter} \
      -c 'import click, iniconfig, jinja2, yaml'
  '';

  released-outputs = allHold "released-outputs" {
    packages =
      onEachSystem (system: has self.packages.${system} everywhere)
      && has self.packages.aarch64-darwin [ "paddlepaddle" ]
      && has self.packages.x86_64-linux [
        "paddlepaddle"
        "paddlepaddle-gpu"
        "pytorch-bin-cpu"
      ];
    apps = onEachSystem (
      system:
      has self.apps.${system} [
        "doctor"
        "gpu-check"
        "pin"
        "python"
      ]
    );
    devShells = onEachSystem (system: self.devShells.${system} ? default);
    legacyPackages = onEachSystem (
      system:
      has self.legacyPackages.${system} (
        [ "wheelRepairHook" ] ++ map (minor: "python3${toString minor}Packages") (lib.range 7 15)
      )
      && has self.legacyPackages.${system}.python312Packages (inEverySet ++ [ "python" ])
    );
    overlays = has self.overlays [
      "default"
      "paddlepaddle"
      "pytorch-bin"
      "replace-torch"
      "tensordict"
    ];
    "the default overlay" =
      has ps inEverySet
      && has pkgs [
        "wheelRepairHook"
        "wheelmoor"
      ];
    lib = has self.lib [
      "allowUnfreePredicate"
      "pythonExtension"
    ];
    templates = has self.templates [
      "default"
      "nixos"
      "project"
    ];
    "torch's attributes" = has ps.pytorch-bin [
      "cudaCapabilities"
      "cudaPackages"
      "cudaSupport"
      "cxxdev"
      "isWheelmoorWheel"
      "rocmSupport"
      "stdenv"
      "updateScript"
      "wheels"
    ];
  };

  released-options = allHold "released-options" {
    pytorch-bin = gives "2.4.1" ps312.pytorch-bin {
      inherit (ps312) numpy setuptools stdenv;
      version = "2.4.1";
      pins = null;
      withCompiler = false;
      cudaSupport = false;
      rocmSupport = false;
      triton = null;
      tritonSupport = false;
      vulkanSupport = false;
    };
    pytorch-bin-cpu = gives "2.13.0+cpu" ps.pytorch-bin-cpu {
      version = "2.13.0+cpu";
      withCompiler = false;
    };
    tensordict = gives "0.5.0" ps312.tensordict {
      inherit (ps312) h5py packaging pytestCheckHook;
      version = "0.5.0";
      torch = torch24;
    };
    "tensordict from source" = gives "0.13.0" ps.tensordict {
      fromSource = true;
      slowTests = true;
      src = ./tensordict-source;
    };
    torchvision-wheel = gives "0.29.2" ps.torchvision-wheel {
      version = "0.29.2";
      pins = null;
      torch = ps.pytorch-bin;
    };
    paddlepaddle = gives "2.6.2" ps312.paddlepaddle {
      inherit (ps312) setuptools;
      version = "2.6.2";
      pins = null;
      cudaSupport = true;
      openssl_1_1 = null;
    };
    "a pin file of format 1" = gives "0.5.0" ps312.tensordict {
      pins = ../released/835c4cd/tensordict.pin.json;
      torch = torch24;
    };
    "one from another index" = gives "2.13.0+cpu" ps.pytorch-bin-cpu {
      pins = ../released/835c4cd/torch-cpu.pin.json;
    };
    "one with bundled wheels" = gives "2.14.1" ps.pytorch-bin { pins = ./user-pins/torch-2.14.1.json; };
  };
}
