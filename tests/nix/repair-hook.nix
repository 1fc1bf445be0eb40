# wheelRepairHook in plain mkDerivation. The real loader judges each result, in the sandbox.
{ pkgs, ... }:
let
  inherit (pkgs) lib;

  release = pkgs.runCommandCC "binary-release" { toolSource = ./repair-hook/tool.c; } ''
    mkdir $out
    cd $out
    source ${./repair-hook/build.sh}
  '';

  # A package with one of the release's directories at `path`.
  holding =
    directory: path:
    pkgs.runCommand "has-${directory}" { } ''
      mkdir -p "$out/${path}"
      cp ${release}/${directory}/* "$out/${path}"
    '';
  dep = holding "dep" "lib";
  late = holding "late" "lib";
  hiddenDep = holding "dep" "opt/vendor";

  # Installs `bin/tool`, `lib/libcore.so` and the files of `extra/` that `extras` names.
  package =
    pname: attrs:
    pkgs.stdenv.mkDerivation (
      {
        inherit pname;
        version = "1";
        dontUnpack = true;
        nativeBuildInputs = [ pkgs.wheelRepairHook ];
        buildInputs = [ dep ];
        installPhase = ''
          install -D -t $out/bin ${release}/bin/tool
          install -D -t ''${lib:-$out}/lib ${release}/lib/libcore.so ${
            toString (map (name: "${release}/extra/${name}") attrs.extras or [ ])
          }
          # A pattern among the options must not be expanded against these.
          touch libgpu.so.decoy libstack.decoy
          runHook postInstall
        '';
      }
      // removeAttrs attrs [ "extras" ]
    );

  # Builds if `script` succeeds. There, `$subject` is the package and `prints TEXT ARGS…` runs its tool.
  passes =
    script: drv:
    pkgs.runCommandCC "${drv.pname}-works" { subject = drv; } ''
      prints() { [[ $($subject/bin/tool "''${@:2}" | tee /dev/stderr) == "$1" ]]; }
      ${script}
      touch $out
    '';

  failsWith =
    texts: drv:
    pkgs.runCommand "${drv.pname}-fails" { failed = pkgs.testers.testBuildFailure drv; } ''
      cat $failed/testBuildFailure.log
      for text in ${lib.escapeShellArgs texts}; do
        grep -qF -- "$text" $failed/testBuildFailure.log
      done
      touch $out
    '';

  works = passes "prints 21";
  opensLate = name: passes "prints 321 ${name} liblate";
  untouched = passes "cmp $subject/bin/tool ${release}/bin/tool";

  # Lists reach a hook as strings or as arrays, so every case is built both ways.
  bothWays =
    name: cases:
    pkgs.runCommand name {
      builds =
        cases (pname: attrs: package pname ({ __structuredAttrs = false; } // attrs))
        ++ cases (pname: attrs: package "${pname}-structured" ({ __structuredAttrs = true; } // attrs));
    } "touch $out";

  # Stands for autoPatchelfHook, where a builder adds that by itself.
  otherHook = pkgs.makeSetupHook { name = "other-hook"; } (
    pkgs.writeText "other-hook.sh" ''
      autoPatchelfPostFixup() { echo "the other hook ran"; false; }
      postFixupHooks+=(autoPatchelfPostFixup)
    ''
  );
in
{
  repair-hook = bothWays "repair-hook" (build: [
    (passes ''
      prints absent liblate.so.2 liblate
      prints 21
      patchelf --print-rpath $subject/lib/libcore.so | grep -F /run/opengl-driver/lib
    '' (build "plain" { postFixup = ''[[ -z ''${PYTHONPATH:-} ]] && ! command -v wheelmoor''; }))
    (works (
      build "outputs" {
        outputs = [
          "out"
          "lib"
        ];
        strictDeps = true;
      }
    ))
    (works (build "deep-input" { buildInputs = [ (holding "dep" "lib/python/site-packages/x") ]; }))
    (failsWith [ "libdep.so.1 is needed" "libgpu.so.1 is needed" "lib/libplugin.so" "a stub" ] (
      build "missing" {
        extras = [ "libplugin.so" ];
        buildInputs = [ (holding "stubs" "lib/stubs") ];
      }
    ))
    # Only the audit follows a library into the inputs.
    (failsWith [ "the audit found" "libnowhere.so is needed" ] (
      build "audited" {
        buildInputs = [
          (pkgs.runCommand "needy-dep" { } ''
            install -D -t $out/lib ${release}/dep/*
            patchelf --add-needed libnowhere.so $out/lib/*
          '')
        ];
      }
    ))
  ]);

  # stdenv would strip and shrink these before repair sees them.
  repair-hook-is-the-only-writer = bothWays "repair-hook-is-the-only-writer" (
    build:
    let
      keeps = file: passes "cmp $subject/lib/${file} ${release}/extra/${file}";
      signed = name: attrs: build name ({ extras = [ "libsigned.so" ]; } // attrs);
      inBuild = "patchelf --set-rpath $TMPDIR/build $out/lib/libstack.so";
    in
    [
      (failsWith [ "has data after its ELF contents" "wheelRepairExclude = [" ] (signed "signed" { }))
      (keeps "libsigned.so" (signed "signed-excluded" { wheelRepairExclude = [ "libsigned.so" ]; }))
      (keeps "libsealed.so" (build "sealed" { extras = [ "libsealed.so" ]; }))
      (keeps "libstack.so" (
        build "excluded" {
          extras = [ "libstack.so" ];
          wheelRepairExclude = [ "libstack.so" ];
        }
      ))
      (works (
        build "build-directory" {
          extras = [ "libstack.so" ];
          postInstall = inBuild;
        }
      ))
      (failsWith [ "forbidden reference" ] (
        build "build-directory-excluded" {
          extras = [ "libstack.so" ];
          postInstall = inBuild;
          wheelRepairExclude = [ "libstack.so" ];
        }
      ))
    ]
  );

  repair-hook-options = bothWays "repair-hook-options" (build: [
    (passes
      ''
        prints 321 liblate.so liblate
        readelf -lW $subject/lib/libstack.so | grep 'GNU_STACK.*RWE'
        patchelf --print-rpath $subject/lib/libcore.so | grep -F :/opt/one:/opt/two:
      ''
      (
        build "options" {
          extras = [
            "libplugin.so"
            "libstack.so"
          ];
          postInstall = "head -c 100 $out/bin/tool >$out/cut-short";
          buildInputs = [ late ];
          wheelRepairLibs = [ hiddenDep ];
          wheelRepairAllowMissing = [
            "libother.so"
            "libgpu.so.*"
          ];
          wheelRepairDlopen = [ "bin/t*=liblate.so" ];
          wheelRepairKeepExecStack = [ "libstack.*" ];
          wheelRepairExclude = [ "cut-*" ];
          wheelRepairAppendRpaths = [
            "/opt/one"
            "/opt/two"
          ];
        }
      )
    )
    (passes "prints 25 $subject/lib/libstack.so libstack" (
      build "use-patchelf" {
        extras = [ "libstack.so" ];
        wheelRepairUsePatchelf = true;
        preFixup = "before=$(stat -c %i $out/lib/libcore.so)";
        doInstallCheck = true;
        installCheckPhase = "[[ $(stat -c %i $out/lib/libcore.so) != $before ]]";
      }
    ))
    (untouched (
      build "switched-off" {
        dontWheelRepair = true;
        dontStrip = true;
        dontPatchELF = true;
      }
    ))
  ]);

  repair-hook-from-autopatchelf = bothWays "repair-hook-from-autopatchelf" (build: [
    (works (
      build "ignore-missing" {
        extras = [ "libplugin.so" ];
        autoPatchelfIgnoreMissingDeps = [ "libgpu.so.*" ];
      }
    ))
    (works (
      build "ignore-all" {
        extras = [ "libplugin.so" ];
        autoPatchelfIgnoreMissingDeps = true;
      }
    ))
    (opensLate "liblate.so.2" (build "append" { appendRunpaths = [ "/opt/one:${late}/lib" ]; }))
    (opensLate "liblate.so.2" (build "runtime" { runtimeDependencies = [ late ]; }))
    (works (
      build "search-path" {
        buildInputs = [ ];
        preFixup = "addAutoPatchelfSearchPath --no-recurse ${hiddenDep}/opt/vendor";
      }
    ))
    (untouched (
      build "dont" {
        dontAutoPatchelf = true;
      }
    ))
    (works (
      build "by-hand" {
        dontAutoPatchelf = true;
        wheelRepairKeepExecStack = [ "bin/*" ]; # It matches nothing in the first call.
        postFixup = ''
          autoPatchelf --no-recurse $out/lib
          addAutoPatchelfSearchPath $out/lib
          autoPatchelf -- $out/bin
        '';
      }
    ))
    (works (
      build "beside-the-other" {
        nativeBuildInputs = [
          pkgs.wheelRepairHook
          otherHook
        ];
      }
    ))
  ]);
}
