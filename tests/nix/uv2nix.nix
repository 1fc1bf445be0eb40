# lib.uv2nixOverlay on locks that uv2nix alone gets wrong.
{ self, pkgs }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; }) allHold failsWith sandboxed;
  madeUp = import ./made-up.nix { inherit pkgs; };
  native = madeUp.nativeWheel;

  # A wheel that a lock lists, and that is never downloaded.
  listed = filename: {
    file' = { inherit filename; };
    url = "file:///made-up";
    hash = "sha256:" + lib.concatMapStrings (_: "0") (lib.range 1 64);
  };

  sets = import ./uv2nix-set.nix { inherit self pkgs; } (locked: {
    # `front` links a library of `back`. It requires `back` through an extra of a pure wheel, and in a cycle.
    front = locked "front" (native "front" ''
      library ../libback.so 'int back(void) { return 2; }'
      library libfront.so 'int back(void); int front(void) { return 40 + back(); }' ../libback.so
      echo 'import ctypes; answer = ctypes.CDLL(__file__[:-8] + "libfront.so").front()' >front.py
    '') { dependencies.between = [ "all" ]; };
    between = locked "between" (madeUp.wheel "between" "touch between.py") { optional-dependencies.all.back = [ ]; };
    back = locked "back" (native "back" "library libback.so 'int back(void) { return 2; }'") {
      dependencies.front = [ ];
    };

    sound = locked "sound" (madeUp.wheel "sound" "") {
      package.wheels = map (tag: listed "sound-1.0-py2.py3-none-${tag}.whl") [
        "any"
        "manylinux_2_28_aarch64"
        "manylinux_2_28_x86_64"
      ];
    };
    stable = locked "stable" (madeUp.wheel "stable" "") {
      package.wheels = [ (listed "stable-1.0-cp39-abi3-manylinux_2_28_x86_64.whl") ];
    };
    broken = locked "broken" (madeUp.wheel "broken" "echo 1/0 >broken.py") { };
    own = locked "own" ./. { format = "pyproject"; };
    foreign = assert false; null;
  });
  set = sets.withOverlay;
  freeThreaded = sets.withOverlayAnd (_: prev: { python = prev.python // { libPrefix = "python3.13t"; }; });
in
{
  uv2nix-verdict = failsWith "uv2nix-verdict" ''unchecked = [ "broken" ];'' (set.mkVirtualEnv "env" { broken = [ ]; });
  uv2nix-unchecked = (sets.withOverlayAnd (_: _: { unchecked = [ "broken" ]; })).mkVirtualEnv "env" { broken = [ ]; };

  uv2nix-overlay = sandboxed "uv2nix-overlay" ''
    bare ${set.mkVirtualEnv "env" (lib.genAttrs [ "back" "between" "front" ] (_: [ ]))}/bin/python \
      -c 'import front; assert front.answer == 42'
    cat ${allHold "uv2nix" {
      "the platform's wheel is taken" = lib.hasSuffix "x86_64.whl" set.sound.src.name;
      "an abi3 wheel is taken" = lib.hasInfix "-abi3-" set.stable.src.name;
      "but not for a free-threaded Python" = !lib.hasInfix "-abi3-" freeThreaded.stable.src.name;
      "a source build is left alone" = set.own.drvPath == sets.plain.own.drvPath;
    }}
  '';
}
