{
  inputs.wheelmoor.url = "flake:wheelmoor";
  inputs.nixpkgs.follows = "wheelmoor/nixpkgs";

  outputs =
    { nixpkgs, wheelmoor, ... }:
    let
      inherit (nixpkgs) lib;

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

      production = project: project.override { groups = [ ]; extras = [ ]; };

      # The outputs follow the pin's systems, and its variants: one for each conflicting extra.
      systems = builtins.attrNames (lib.importJSON ./wheels.json).targets;
      each = outputs: lib.genAttrs systems (system: outputs (projectFor system));
      variants =
        output: project:
        lib.genAttrs project.variants (variant: output (project.override { inherit variant; }))
        // { default = output project; };
      images =
        project:
        lib.optionalAttrs (lib.hasSuffix "linux" project.system) (
          lib.mapAttrs' (
            name: lib.nameValuePair (if name == "default" then "image" else "image-${name}")
          ) (variants (project: (production project).image) project)
        );
    in
    {
      packages = each (project: variants production project // images project);
      devShells = each (variants (project: project.shell));
      checks = each (project: { default = project.check; });
      apps = each (
        project:
        variants (project: (production project).app) project
        // { inherit (wheelmoor.apps.${project.system}) pin; }
      );
    };
}
