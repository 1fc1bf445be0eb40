# buildPinnedWheel and buildPinnedEnv in real builds of tiny wheels.
{ pkgs, ... }:
let
  inherit (pkgs) lib;
  inherit (import ./support.nix { inherit pkgs; })
    aboutClosure
    envWith
    failsWith
    sandboxed
    ;
  madeUp = import ./made-up.nix { inherit pkgs; };
  ps = pkgs.python313.pkgs;

  demoWith =
    attrs:
    ps.buildPinnedWheel (
      {
        pins = madeUp.release "demo" {
          demo.requires = [ "part" ];
          part = { };
        };
        src = madeUp.wheel "demo" ''
          printf 'import part\nword = "old"\n' >demo.py
          touch spare.txt
        '';
        overrides = madeUp.sources { part = madeUp.wheel "part" "echo 'word = \"old\"' >part.py"; };
      }
      // attrs
    );
  demo = demoWith { };
  edit = file: {
    inherit file;
    from = "old";
    to = "new";
  };

  # Shell code that tests that `code` prints `text`, both in withPackages and from a plain PYTHONPATH.
  prints =
    text: code: package:
    let
      quoted = lib.escapeShellArg code;
    in
    ''
      [[ $(bare ${envWith [ package ]} -c ${quoted}) == ${text} ]]
      [[ $(bare PYTHONPATH=${ps.makePythonPath [ package ]} ${ps.python.interpreter} -c ${quoted}) == ${text} ]]
    '';
  isNew = prints "new" "import demo; print(demo.word)";

  answer = pkgs.runCommandCC "answer" { } ''
    mkdir -p $out/lib
    echo 'int answer(void) { return 42; }' | cc -shared -xc - -o $out/lib/libanswer.so.1
  '';
  opener =
    attrs:
    demoWith (
      {
        src = madeUp.wheel "demo" "echo 'import ctypes; library = ctypes.CDLL(\"libanswer.so.1\")' >demo.py";
        buildInputs = [ answer ];
      }
      // attrs
    );

  # Three wheels that require each other in a cycle. `front` links a library of `back`.
  cycle = {
    front = madeUp.wheel "front" ''
      mkdir front
      library ../libback.so 'int back(void) { return 2; }'
      library front/libfront.so 'int back(void); int front(void) { return 40 + back(); }' ../libback.so
      cat >front/__init__.py <<EOF
      import ctypes, back, between
      def main(): print(ctypes.CDLL(__path__[0] + "/libfront.so").front(), between.word)
      EOF
      printf '[console_scripts]\nfront = front:main\n' >$info/entry_points.txt
    '';
    between = madeUp.wheel "between" "echo 'word = \"old\"' >between.py";
    back = madeUp.wheel "back" ''
      mkdir back
      echo 'import front' >back/__init__.py
      library back/libback.so 'int back(void) { return 2; }'
    '';
  };
  cycleWith =
    more:
    ps.buildPinnedEnv {
      pins = madeUp.project {
        front = {
          requires = [ "between" ];
          native = true;
        };
        between.requires = [ "back" ];
        back = {
          requires = [ "front" ];
          native = true;
        };
      };
      overrides = lib.composeManyExtensions [
        (madeUp.sources cycle)
        more
      ];
      extraPackages = [ ps.pyyaml ];
    };
in
{
  changes-take-effect = sandboxed "changes-take-effect" ''
    ${isNew (
      demo.overrideAttrs (old: {
        postFixup = old.postFixup + "\necho 'word = \"new\"' >>$out/${ps.python.sitePackages}/demo.py";
      })
    )}
    ${isNew (demoWith {
      patches = [
        (pkgs.writeText "word.patch" ''
          --- a/demo.py
          +++ b/demo.py
          @@ -1,2 +1,2 @@
           import part
          -word = "old"
          +word = "new"
        '')
      ];
    })}
    ${isNew (demo.overridePythonAttrs { edits = [ (edit "demo.py") ]; })}
    ${prints "new" "import demo; print(demo.part.word)" (
      demo.overridePythonAttrs (old: {
        overrides = lib.composeManyExtensions [
          old.overrides
          (_: prev: { part = prev.part.overridePythonAttrs { edits = [ (edit "part.py") ]; }; })
        ];
      })
    )}
    [[ -e ${demo}/${ps.python.sitePackages}/spare.txt ]]
    [[ ! -e ${demo.overridePythonAttrs { exclude = [ "spare.*" ]; }}/${ps.python.sitePackages}/spare.txt ]]
  '';

  stale-edit-fails =
    let
      # triton's edits have been checked only on releases far older than this one.
      newer = ps.buildPinnedWheel {
        pins = madeUp.release "triton" { triton.version = "99.0"; };
        src = madeUp.wheel "triton" "mkdir triton; touch triton/__init__.py";
      };
      skipEdits = [
        "c++-compiler"
        "c-compiler"
        "driver-advice"
        "find-driver"
        "link-order"
      ];
    in
    sandboxed "stale-edit-fails" ''
      cat ${failsWith "stale-edit-is-explained" "triton 99.0 is newer than the releases" newer}
      cat ${failsWith "stale-edit-can-be-dropped" "skipEdits = [" newer}
      ls ${newer.overridePythonAttrs { inherit skipEdits; }}
    '';

  python-opens-a-library = sandboxed "python-opens-a-library" ''
    ${prints "42" "import demo; print(demo.library.answer())" (opener { })}
    ${prints "42" "import demo; print(demo.library.answer())" (opener {
      wheelRepairDlopen = [ "demo.py=libanswer.so.1" ];
    })}
  '';

  # Each wheel must fail with repair turned off, or its passing with repair would prove nothing.
  fails-without-repair =
    let
      native =
        flags: attrs:
        demoWith (
          {
            src = madeUp.wheel "demo" ''
              echo 'import ctypes; ctypes.CDLL(__file__[:-7] + "libdemo.so")' >demo.py
              library libdemo.so 'int x;' ${flags}
              ${lib.getExe' pkgs.patchelf "patchelf"} --remove-rpath libdemo.so
            '';
          }
          // attrs
        );
      needy = native "-Wl,--no-as-needed -lstdc++";
      stack = native "-z execstack";
    in
    sandboxed "fails-without-repair" ''
      ls ${needy { }} ${stack { }}
      cat ${failsWith "unrepaired" "cannot open shared object file" (needy { dontWheelRepair = true; })}
      cat ${
        failsWith "executable-stack" "cannot enable executable stack" (stack { wheelRepairKeepExecStack = [ "*.so" ]; })
      }
    '';

  only-used-libraries-stay = aboutClosure "only-used-libraries" (demoWith {
    src = madeUp.wheel "demo" ''
      touch demo.py
      library libdemo.so 'int x;' -Wl,--no-as-needed -L${lib.getLib pkgs.zlib}/lib -l:libz.so.1
      ${lib.getExe' pkgs.patchelf "patchelf"} --remove-rpath libdemo.so
    '';
  }) "holds zlib; lacks 'libGL|libglvnd|libx11|libxcb|glib(-[0-9]|$)'";

  pinned-environment = sandboxed "pinned-environment" ''
    [[ $(bare ${cycleWith (_: _: { })}/bin/front) == "42 old" ]]
    bare ${(cycleWith (_: _: { })).interpreter} -c 'import yaml'
    [[ $(bare ${
      cycleWith (_: prev: { between = prev.between.overridePythonAttrs { edits = [ (edit "between.py") ]; }; })
    }/bin/front) == "42 new" ]]
  '';

  # `dependant` links a library of `provider`, whichever way the pin connects them.
  libraries-are-found-between-packages =
    let
      wheels = {
        dependant = madeUp.wheel "dependant" ''
          library ../libprovided.so 'int provided(void) { return 2; }'
          library libdependant.so 'int provided(void); int ask(void) { return 40 + provided(); }' ../libprovided.so
          echo 'import ctypes; answer = ctypes.CDLL(__file__[:-12] + "libdependant.so").ask()' >dependant.py
        '';
        provider = madeUp.wheel "provider" "library libprovided.so 'int provided(void) { return 2; }'";
      };
      answers =
        projects:
        "bare ${
          (ps.buildPinnedEnv {
            pins = madeUp.project projects;
            overrides = madeUp.sources wheels;
          }).interpreter
        } -c 'import dependant; assert dependant.answer == 42'";
      has = requires: {
        inherit requires;
        record.libraries = true;
      };
    in
    sandboxed "libraries-between-packages" ''
      ${answers {
        dependant = has [ "provider" ];
        provider = has [ "dependant" ];
      }}
      ${answers {
        dependant.record.optional = [ "provider" ];
        provider = has [ ];
      }}
    '';

  # The sandbox has no /usr/share, as NixOS has none.
  a-bundled-libxkbcommon-finds-its-layouts =
    let
      environment = ps.buildPinnedEnv {
        pins = madeUp.project { keys.native = true; };
        overrides = madeUp.sources {
          keys = madeUp.wheel "keys" ''
            mkdir keys.libs
            library keys.libs/libxkbcommon-1a2b3c4d.so.0 'int x;'
            echo 'import os; open(os.environ["XKB_CONFIG_ROOT"] + "/rules/evdev")' >keys.py
          '';
        };
      };
    in
    sandboxed "keyboard-layouts" ''
      bare ${environment.interpreter} -c 'import keys'
      cat ${aboutClosure "no-keyboard-layouts" (cycleWith (_: _: { })) "lacks xkeyboard-config"}
    '';

  a-commands-children-have-its-packages =
    let
      package = demoWith {
        src = madeUp.wheel "demo" ''
          echo 'import subprocess, sys
          def main(): subprocess.run([sys.executable, "-c", sys.argv[1]], check=True)' >demo.py
          printf '[console_scripts]\ndemo = demo:main\n' >$info/entry_points.txt
        '';
      };
    in
    sandboxed "commands-children" ''
      bare ${package}/bin/demo 'import demo, part'
      bare ${ps.python.withPackages (_: [ package ps.pyyaml ])}/bin/demo 'import demo, part, yaml'
    '';

  as-in-a-venv =
    let
      environment = ps.buildPinnedEnv {
        pins = madeUp.project {
          base = { };
          top.requires = [ "base" ];
        };
        overrides = madeUp.sources {
          base = madeUp.wheel "base" "echo 'word = \"base\"' >both.py";
          top = madeUp.wheel "top" ''
            echo 'word = "top"' >both.py
            mkdir -p top-1.0.data/scripts
            printf '%s\n' '#!python' 'word = "beside"' >top-1.0.data/scripts/beside.py
            printf '%s\n' '#!python' 'import beside, os' 'print(beside.word, flush=True)' \
              'os.execvp("python", ["python", "-c", "import both; print(both.word)"])' >top-1.0.data/scripts/run
          '';
        };
      };
    in
    sandboxed "as-in-a-venv" ''
      [[ $(bare PATH=${environment}/bin run | xargs) == "beside top" ]]
    '';

  a-pinned-package-brings-what-it-requires =
    let
      inherit ((cycleWith (_: _: { })).wheels) front;
      application = ps.buildPythonApplication {
        pname = "application";
        version = "1";
        pyproject = false;
        dontUnpack = true;
        dependencies = [ front ];
        installPhase = ''
          mkdir -p $out/bin
          printf '%s\n' '#!${ps.python.interpreter}' 'import front; front.main()' >$out/bin/run
          chmod +x $out/bin/run
        '';
      };
    in
    sandboxed "package-brings-requirements" ''
      [[ $(bare ${application}/bin/run) == "42 old" ]]
      bare ${envWith [ front ]} -c 'import front'
    '';

  a-broken-package-fails-the-environment = failsWith "broken-package" "No module named 'absent'" (
    cycleWith (madeUp.sources { between = madeUp.wheel "between" "echo 'import absent' >between.py"; })
  );
}
