# The flake's outputs for one system, given nixpkgs with the default overlay.
pkgs:
let
  inherit (pkgs) lib;
  inherit (pkgs.stdenv.hostPlatform) system;

  setFor =
    minor:
    let
      python = builtins.tryEval (pkgs."python3${minor}" or null);
    in
    if python.success && python.value != null then
      lib.getAttrs ((import ./.).everyName ++ [ "python" ]) python.value.pkgs
    else
      throw ''
        This nixpkgs has no Python 3.${minor}. Apply wheelmoor's overlay to a nixpkgs that has it,
        or give an interpreter of your own `lib.pythonExtension`: see docs/packages.md.
      '';

  offered = lib.filterAttrs (_: { output, ... }: lib.elem system (output.systems or [ system ])) (
    import ./catalogue.nix
  );
  offer =
    name:
    { output, ... }:
    let
      package = pkgs.${output.python or "python313"}.pkgs.${name};
    in
    if output ? options then package.override output.options else package;

  shipped = lib.mapAttrs offer offered // {
    default = pkgs.python313.pkgs.pytorch-bin;
  };

  torchOnly = pkgs.python313.withPackages (ps: [ ps.pytorch-bin ]);
  withTensordict = pkgs.python313.withPackages (ps: [ ps.tensordict ]);
  everyday = pkgs.python313.withPackages (ps: [
    ps.pytorch-bin
    ps.tensordict
    ps.torchvision-wheel
  ]);

  app = name: description: command: {
    type = "app";
    program = lib.getExe (pkgs.writeShellScriptBin name ''exec ${command} "$@"'');
    meta = { inherit description; };
  };
  wheelmoor = lib.getExe pkgs.wheelmoor;
  env = lib.getExe' pkgs.coreutils "env";
  pythonWith =
    name: package:
    app name "Python with ${if name == "default" then "pytorch-bin" else name}"
      (package.pythonModule.withPackages (_: [ package ])).interpreter;
in
{
  packages = shipped // {
    inherit (pkgs) wheelmoor;
    uv = pkgs.wheelmoor-uv;
  };

  legacyPackages = {
    inherit (pkgs) wheelRepairHook;
  }
  // lib.listToAttrs (
    map (minor: lib.nameValuePair "python3${toString minor}Packages" (setFor (toString minor))) (
      lib.range 7 15
    )
  );

  apps = lib.mapAttrs pythonWith shipped // {
    init = app "init" "Pin a project, and write a flake for it" "${env} WHEELMOOR_COPY=${../.} ${wheelmoor} init";
    pin = app "pin" "Pin the project here, or a single package" "${wheelmoor} pin";
    venv = app "venv" "Repair a virtual environment" "${wheelmoor} venv";
    run = app "run" "Run a script that states its requirements" "${wheelmoor} run";
    x = app "x" "Run a package's command, as uvx does" "${wheelmoor} x";
    doctor = app "doctor" "Explain why a GPU is not found, and show a build's warnings" "${wheelmoor} doctor";
    python = app "python" "Python with torch, torchvision and tensordict" everyday.interpreter;
    try = app "try" "Train for a few steps" "${withTensordict.interpreter} ${./apps/train.py}";
    gpu-check =
      app "gpu-check" "Compute on the GPU"
        "${env} WHEELMOOR_PROGRAM=${wheelmoor} ${torchOnly.interpreter} ${./apps/gpu_check.py}";
  };

  devShells = {
    default = pkgs.mkShell { packages = [ everyday ]; };
    uv = lib.makeOverridable (import ./wheelmoor/uv-shell.nix pkgs) { };
  };
}
