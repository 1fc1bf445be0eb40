# Projects, where nixpkgs' stdenv or Python would get in their way.
{ self, pkgs }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) allHold evaluates sandboxed;
  madeUp = import ./made-up.nix { inherit pkgs; };

  ps = pkgs.python313.pkgs;
  site = ps.python.sitePackages;

  # `scripts` make the wheels, by name.
  environmentOf =
    scripts:
    ps.buildPinnedEnv {
      pins = madeUp.project (lib.mapAttrs (_: _: { }) scripts);
      overrides = madeUp.sources (lib.mapAttrs madeUp.wheel scripts);
    };
  plain = environmentOf { plain = "touch plain.py"; };

  # A pin of one project for Python 3.12, whose packages nixpkgs' binary cache lacks.
  uncached =
    name:
    let
      pin = madeUp.project { ${name} = { }; };
    in
    pkgs.python312.pkgs.buildPinnedEnv {
      pins = pin // { targets.x86_64-linux."3.12" = pin.targets.x86_64-linux."3.13"; };
    };

  ffmpegs = {
    ffmpeg_7-headless = "0.7.0";
    ffmpeg_8-headless = "0.15.0";
    ffmpeg-headless = "0.16.0";
  };
  torchcodec =
    version:
    (ps.buildPinnedEnv { pins = madeUp.project { torchcodec = { inherit version; }; }; }).wheels.torchcodec;

  # Like a wheel from PyPI, it links libstdc++ and has a program for the usual loader.
  foreignWheel = madeUp.nativeWheel "tool" ''
    sed -i 's/true/false/' $info/WHEEL && echo 'Tag: py3-none-linux_x86_64' >>$info/WHEEL
    mkdir -p tool tool-1.0.data/scripts
    library tool/libtool.so 'int major(void) { return 4; }' -Wl,--no-as-needed -lstdc++
    echo 'import ctypes; major = ctypes.CDLL(__path__[0] + "/libtool.so").major()' >tool/__init__.py
    cc -xc - -o tool-1.0.data/scripts/minor <<<'int puts(const char *); int main(void) { puts("2"); }'
    patchelf --remove-rpath tool/libtool.so tool-1.0.data/scripts/minor
    patchelf --set-interpreter /lib64/ld-linux-x86-64.so.2 tool-1.0.data/scripts/minor
  '';
in
{
  evaluate-environments = allHold "environments" {
    "a binary cache may supply one" = plain.allowSubstitutes or true && !plain.preferLocalBuild or false;
    "`interpreter` is its own, also after an override" = lib.all (env: lib.hasPrefix "${env}/" env.interpreter) [
      plain
      (plain.overrideAttrs { mark = "1"; })
    ];
    "it compiles no tkinter that it has no use for" = (uncached "plain").environment.tkinter == null;
    "and runs none of Tk's tests for matplotlib" =
      !lib.elem (uncached "matplotlib").environment.tkinter.doInstallCheck [ true "1" ];
    "with 1,000 packages, no variable is too long for Linux" =
      let
        names = map (number: "package-number-${toString number}") (lib.range 1 1000);
        large = ps.buildPinnedEnv { pins = madeUp.project (lib.genAttrs names (_: { asked = true; })); };
      in
      large.__structuredAttrs && builtins.stringLength large.buildCommand < 128 * 1024;
    "torchcodec gets an FFmpeg that its release has a library for" =
      lib.all (name: lib.elem "${lib.getLib pkgs.${name}}/lib" (torchcodec ffmpegs.${name}).wheelRepairFallbackLibs)
        (lib.attrNames ffmpegs);
    "our uv is there for each system" = lib.all (packages: evaluates packages.wheelmoor.uv) (
      lib.attrValues self.packages
    );
  };

  environment-keeps-log =
    let
      environment = environmentOf {
        log = "mkdir log; echo 'WORD = 1' >log/__init__.py";
        first = "mkdir -p space/log; touch space/first.py space/log/first.py";
        second = "mkdir -p space/log; touch space/second.py space/log/second.py";
      };
    in
    sandboxed "environment-keeps-log" ''
      bare ${environment.interpreter} -c 'from log import WORD; import space.log.first, space.log.second'
    '';

  data-files-stay-where-pip-puts-them =
    let
      files = "{doc/a,info/a,man/a.1,share/man/man1/a.1,sbin/a,lib/systemd/user/a.service}";
      environment = environmentOf {
        filed = "touch filed.py; for file in filed-1.0.data/data/${files}; do install -Dm644 /dev/null $file; done";
      };
    in
    sandboxed "data-files-stay-where-pip-puts-them" ''
      cd ${environment}
      ls ${files}
      [[ ! -e bin/a && ! -e share/systemd ]]
    '';

  record-follows-patched-shebangs =
    let
      environment = environmentOf {
        scripted =
          "mkdir scripted; touch scripted/__init__.py; echo '#!/bin/bash' >scripted/run; chmod +x scripted/run";
      };
    in
    sandboxed "record-follows-patched-shebangs" ''
      cd ${environment.wheels.scripted}/${site}
      grep '^#!/nix/store/' scripted/run
      hash=$(sha256sum scripted/run | cut -c -64 | tr a-f A-F | basenc --decode --base16 | basenc --base64url)
      grep -Fx "scripted/run,sha256=''${hash%=},$(stat --format=%s scripted/run)" scripted-1.0.dist-info/RECORD
    '';

  check-has-certificates-and-dates =
    (plain.override {
      src = ./nixpkgs-rules/tested;
      extraPackages = set: [ set.httpx ];
    }).check;

  # The sandbox has no /lib64 and no /usr, as NixOS has none.
  pinning-runs-wheels-on-nix-python = sandboxed "pinning-runs-wheels-on-nix-python" ''
    cp -r --no-preserve=mode ${./nixpkgs-rules/computed} project && cd project
    mkdir wheels && cp ${foreignWheel} wheels/${foreignWheel.name}
    bare PATH=${pkgs.coreutils}/bin ${lib.getExe pkgs.wheelmoor} \
      pin -r pyproject.toml --system x86_64-linux --python 3.13
    grep '"version": "4.2.1"' wheels.json
  '';

  commands-use-our-uv = sandboxed "commands-use-our-uv" ''
    ${lib.getExe pkgs.wheelmoor.uv} --version | grep '^uv ${pkgs.wheelmoor.uv.version} '
    printf '[tool.uv]\nrequired-version = "<0.1"' >pyproject.toml
    if bare ${lib.getExe pkgs.wheelmoor} pin anything 2>said; then exit 1; fi
    grep -F 'uv ${pkgs.wheelmoor.uv.version} (${lib.getExe pkgs.wheelmoor.uv})' said
  '';
}
