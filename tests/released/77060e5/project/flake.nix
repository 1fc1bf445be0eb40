{
  inputs.wheelmoor.url = "flake:wheelmoor";
  inputs.nixpkgs.follows = "wheelmoor/nixpkgs";

  outputs =
    { nixpkgs, wheelmoor, ... }:
    let
      projectFor =
        system:
        let
          pkgs = import nixpkgs {
            inherit system;
            overlays = [ wheelmoor.overlays.default ];
            config.allowUnfreePredicate = wheelmoor.lib.allowPinnedPredicate;
          };
        in
        pkgs.python313.pkgs.buildPinnedEnv {
          pins = ./wheels.json;
          src = ./.;
          # libraries.pyyaml = [ pkgs.libyaml ];
          # programs = [ pkgs.ffmpeg-headless ];
        };

      production = project: project.override { groups = [ ]; extras = [ "net" ]; };
      each = output: nixpkgs.lib.genAttrs [ "x86_64-linux" ] (system: output (projectFor system));
    in
    {
      packages = each (project: { default = production project; });
      apps = each (project: {
        default = (production project).app;
        inherit (wheelmoor.apps.${project.system}) pin;
      });
      devShells = each (project: { default = project.shell; });
      checks = each (project: { default = project.check; });
    };
}
