# Tiny wheels and their pins. The pins' hashes are never used, as `src` is always replaced.
{ pkgs }:
let
  inherit (pkgs) lib;
  stem = name: "${lib.replaceStrings [ "-" ] [ "_" ] name}-1.0";
in
rec {
  # `projects` is { name = { requires ? ; version ? ; license ? ; native ? ; asked ? ; record ? ; }; }.
  pin =
    head: projects:
    let
      file =
        name: project:
        "${name}-${project.version or "1.0"}-py3-none-${if project.native or false then "linux_x86_64" else "any"}.whl";
    in
    head
    // {
      targets.x86_64-linux."3.13" = lib.mapAttrs (name: project: {
        wheel = file name project;
        requires = project.requires or [ ];
        asked = project.asked or false;
      }) projects;
      wheels = lib.mapAttrs' (
        name: project:
        lib.nameValuePair (file name project) (
          {
            inherit name;
            version = project.version or "1.0";
            license = project.license or "MIT";
            license_hints = project.license_hints or [ ];
            sha256 = lib.concatMapStrings (_: "0") (lib.range 1 64);
            url = "file:///made-up";
          }
          // project.record or { }
        )
      ) projects;
    };
  release =
    name: projects:
    pin {
      inherit name;
      format = 1;
      version = projects.${name}.version or "1.0";
    } projects;
  project = pin { format = 2; };

  # `script` makes the files in the current directory. $info is the .dist-info folder.
  wheel =
    name: script:
    pkgs.runCommandCC "${stem name}-py3-none-any.whl" { } ''
      mkdir wheel && cd wheel
      info=${stem name}.dist-info
      mkdir $info
      printf 'Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n' >$info/METADATA
      printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >$info/WHEEL
      library() { echo "$2" | cc -shared -fPIC -xc - -xnone -o "$1" -Wl,-soname,"''${1##*/}" "''${@:3}"; }
      ${script}
      touch $info/RECORD
      find . -type f -printf '%P,,\n' | sort -o $info/RECORD
      ${pkgs.python313.interpreter} -m zipfile -c $out ./*
    '';

  nativeWheel = name: script: (wheel name script).overrideAttrs { name = "${stem name}-py3-none-linux_x86_64.whl"; };

  # `overrides` that give each named package its wheel.
  sources = wheels: _: prev: lib.mapAttrs (name: src: prev.${name}.overridePythonAttrs { inherit src; }) wheels;
}
