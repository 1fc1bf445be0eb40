# The same made-up wheels on each route, for tests/flake/test_routes.py. Some have the names of real
# projects, so that the facts of those apply.
{ self, pkgs }:
let
  inherit (pkgs) lib;
  madeUp = import ./made-up.nix { inherit pkgs; };
  ps = pkgs.python313.pkgs;

  projects = {
    front.requires = [
      "between"
      "cuda-pathfinder"
      "nvidia-cusparse-cu12"
      "nvidia-nccl-cu11"
    ];
    front.script = ''
      mkdir front
      touch front/__init__.py
      library ../libback.so 'int back(void) { return 2; }'
      library ../libcuda.so.1 'int driver;'
      library front/libfront.so 'int back(void); int front(void) { return 40 + back(); }' \
        ../libback.so -Wl,--no-as-needed -lstdc++ -z execstack
      library front/libplugin.so 'int plugin;' -Wl,--no-as-needed ../libcuda.so.1
      echo 'int back(void); int main(void) { return back(); }' | cc -xc - -xnone ../libback.so -o front/tool
      patchelf --set-interpreter /lib64/ld-linux-x86-64.so.2 front/tool
    '';
    between.requires = [ "back" ];
    between.script = "touch between.py";
    back.requires = [ "front" ];
    back.script = ''
      mkdir back
      touch back/__init__.py
      library back/libback.so 'int back(void) { return 2; }'
    '';
    cuda-pathfinder.script = ''
      mkdir -p cuda/pathfinder/_utils
      touch cuda/pathfinder/__init__.py
      echo 'import os, site, sys; folders = site.getsitepackages()' >cuda/pathfinder/_utils/find_sub_dirs.py
    '';
    nvidia-cusparse-cu12.requires = [ "nvidia-nvjitlink-cu12" ];
    nvidia-cusparse-cu12.script = ''
      mkdir -p nvidia/cusparse/lib
      library nvidia/cusparse/lib/libcusparse.so.12 \
        'void *dlopen(const char *, int); int opens(void) { return !!dlopen("libnvJitLink.so", 2); }'
    '';
    nvidia-nvjitlink-cu12.script = ''
      mkdir -p nvidia/nvjitlink/lib
      library nvidia/nvjitlink/lib/libnvJitLink.so.12 'int jit;'
    '';
    nvidia-nccl-cu11.script = ''
      mkdir -p nvidia/nccl/lib
      library nvidia/nccl/lib/libnccl.so.2 'int nccl;'
    '';
  };
  requiresOf = project: project.requires or [ ];
  isNative = project: lib.hasInfix "library" project.script;

  wheels = lib.mapAttrs (
    name: project:
    (if isNative project then madeUp.nativeWheel else madeUp.wheel) name ''
      PATH+=:${lib.getBin pkgs.patchelf}/bin
      ${project.script}
      for name in ${toString (requiresOf project)}; do echo "Requires-Dist: $name"; done >>$info/METADATA
      # Our compiler adds rpaths into the store, which a wheel from PyPI would not have.
      find . -type f | while read -r file; do if isELF "$file"; then patchelf --remove-rpath "$file"; fi; done
    ''
  ) projects;
  pinned = lib.mapAttrs (_: project: project // { native = isNative project; }) projects;

  uv2nix = import ./uv2nix-set.nix { inherit self pkgs; } (
    locked:
    lib.mapAttrs (
      name: project: locked name wheels.${name} { dependencies = lib.genAttrs (requiresOf project) (_: [ ]); }
    ) projects
  );

  routes = {
    release = ps.python.withPackages (_: [
      (ps.buildPinnedWheel {
        pins = madeUp.release "front" pinned;
        src = wheels.front;
        overrides = madeUp.sources (removeAttrs wheels [ "front" ]);
      })
    ]);
    environment = ps.buildPinnedEnv {
      pins = madeUp.project pinned;
      overrides = madeUp.sources wheels;
    };
    uv2nix = uv2nix.withOverlay.mkVirtualEnv "env" (lib.mapAttrs (_: _: [ ]) projects);
  };
in
pkgs.runCommand "routes" { } ''
  mkdir -p $out/wheels
  ${lib.concatMapStrings (wheel: "cp ${wheel} $out/wheels/${wheel.name}\n") (lib.attrValues wheels)}
  ${lib.concatMapStrings (name: "ln -s ${routes.${name}} $out/${name}\n") (lib.attrNames routes)}
''
