# pythonVerifyImportsHook and pythonUnshadowHook in real builds. Each build that must fail has a like one
# that must pass.
{
  pkgs,
  ps ? pkgs.python313.pkgs,
  ...
}:
let
  inherit (pkgs) lib;
  inherit (ps) pytestCheckHook pythonUnshadowHook pythonVerifyImportsHook;

  # Builds if all of `builds` do.
  all = name: builds: pkgs.runCommand name { inherit builds; } "touch $out";

  # Builds if `drv` fails, with each of `texts` in its log.
  failsWith =
    texts: drv:
    pkgs.runCommand "${drv.pname}-fails" { failed = pkgs.testers.testBuildFailure drv; } ''
      for text in ${lib.escapeShellArgs texts}; do
        grep -F -- "$text" $failed/testBuildFailure.log || {
          cat $failed/testBuildFailure.log
          echo "the log above lacks: $text"
          exit 1
        }
      done
      touch $out
    '';

  # A list reaches a hook as a string, or with __structuredAttrs as an array. So a case is built both ways.
  bothWays =
    make:
    map (__structuredAttrs: make { inherit __structuredAttrs; }) [
      false
      true
    ];

  # A verified package that installs `files`: { path in site-packages = content; }.
  package =
    pname: files: attrs:
    ps.buildPythonPackage (
      {
        inherit pname;
        version = "1.0";
        pyproject = false;
        dontUnpack = true;
        doCheck = false;
        installPhase = lib.concatStringsSep "\n" (
          lib.mapAttrsToList (path: content: ''
            mkdir -p "$(dirname "$out/${ps.python.sitePackages}/${path}")"
            printf '%s\n' ${lib.escapeShellArg content} >"$out/${ps.python.sitePackages}/${path}"
          '') files
        );
      }
      // attrs
      // {
        nativeBuildInputs = [ pythonVerifyImportsHook ] ++ attrs.nativeBuildInputs or [ ];
      }
    );

  metadata = name: requirements: {
    "${name}-1.0.dist-info/METADATA" = lib.concatStringsSep "\n" (
      [
        "Metadata-Version: 2.1"
        "Name: ${name}"
        "Version: 1.0"
      ]
      ++ map (requirement: "Requires-Dist: ${requirement}") requirements
    );
  };

  leaf = package "leaf" ({ "leaf.py" = ""; } // metadata "leaf" [ ]) { };
  middle = package "middle" { "middle.py" = "import leaf"; } { dependencies = [ leaf ]; };
  needsLeaf =
    attrs:
    package "needy" { "needy.py" = "import leaf"; } (attrs // { pythonImportsCheck = [ "needy" ]; });

  withOptions =
    attrs:
    package "options"
      (
        {
          "options/__init__.py" = "import os; assert os.environ['GIVEN'] == '1'";
          "options/broken.abi3.so" = "not a library";
        }
        // metadata "options" [
          "leaf>=2"
          "absent-one"
          "absent-two"
        ]
      )
      (
        {
          dependencies = [ leaf ];
          pythonVerifyExtensions = true;
          pythonVerifyFlags = [
            "--env"
            "GIVEN=1"
          ];
        }
        // attrs
      );

  sample =
    attrs:
    ps.buildPythonPackage (
      {
        pname = "sample";
        version = "1.0";
        pyproject = true;
        src = ./python-hooks/flat;
        postInstall = "touch $out/${ps.python.sitePackages}/sample/built.txt";
        build-system = [ ps.setuptools ];
        doCheck = true;
      }
      // attrs
    );

  handWritten = {
    nativeCheckInputs = [
      ps.pytest
      pythonUnshadowHook
    ];
    checkPhase = "python -m pytest";
  };

  # A real source release in a flat layout, with a C extension that only the installed copy has.
  multidict =
    attrs:
    ps.buildPythonPackage (
      {
        pname = "multidict";
        version = "6.7.0";
        pyproject = true;
        src = pkgs.fetchurl {
          url = "mirror://pypi/../80/1e/5492c365f222f907de1039b91f922b93fa4f764c713ee858d235495d8f50/multidict-6.7.0.tar.gz";
          hash = "sha256-xumdmmXKKC5Xjf6oGc+pwKYrJJnYZ3OS4J/q8wXp5vU=";
        };
        postPatch = ''
          # -I would keep these tests' interpreters from seeing PYTHONPATH, and so any copy at all.
          sed -i '/"-I",/d' tests/test_circular_imports.py
          # -Werror would tie this check to a compiler version.
          sed -i '/"-Werror",/d' setup.py
        '';
        build-system = [ ps.setuptools ];
        nativeBuildInputs = [ pythonVerifyImportsHook ];
        pythonVerifyExtensions = true;
        doCheck = true;
        nativeCheckInputs = [
          pytestCheckHook
          pythonUnshadowHook
          ps.objgraph
          ps.psutil
          ps.pytest-codspeed
          ps.pytest-cov
        ];
        preCheck = ''python -c 'import multidict; print("testing", multidict.__file__)' '';
      }
      // attrs
      // {
        pytestFlags = [ "--no-cov" ] ++ attrs.pytestFlags or [ ];
      }
    );
in
{
  verify-build-time-dependency = all "verify-build-time-dependency" (
    bothWays (
      mode:
      failsWith [ "provides leaf to the runtime dependencies" ] (
        needsLeaf (mode // { nativeBuildInputs = [ leaf ]; })
      )
    )
    ++ [
      (failsWith [ "provides leaf to the runtime dependencies" ] (needsLeaf {
        doCheck = true;
        nativeCheckInputs = [ leaf ];
      }))
      # nixpkgs' own check lets the same package pass.
      (needsLeaf {
        nativeBuildInputs = [ leaf ];
        dontPythonVerifyImports = true;
      })
    ]
  );

  verify-runtime-closure = all "verify-runtime-closure" (
    bothWays (
      mode:
      needsLeaf (
        mode
        // {
          dependencies = [
            ps.packaging
            middle
          ];
        }
      )
    )
  );

  verify-pth-file =
    let
      withPth = package "with-pth" {
        "with-pth.pth" = "vendor";
        "vendor/hidden.py" = "";
      };
    in
    all "verify-pth-file" [
      (withPth { pythonImportsCheck = [ "hidden" ]; })
      # nixpkgs' own check fails on this package. So the build above also shows that our hook turns it off.
      (failsWith [ "No module named 'hidden'" ] (withPth {
        pythonImportsCheck = [ "hidden" ];
        dontPythonVerifyImports = true;
      }))
    ];

  verify-options = all "verify-options" (
    bothWays (
      mode:
      withOptions (
        mode
        // {
          pythonVerifySkipExtensions = [ "*.broken" ];
          pythonVerifyRelaxDeps = [ "leaf" ];
          pythonVerifyIgnoreDeps = [
            "absent-one"
            "*-two"
          ];
          pythonVerifyScripts = [ (pkgs.writeText "works.py" "import leaf, options") ];
          pythonVerifyStoreOnly = true;
        }
      )
    )
    ++ bothWays (
      mode:
      failsWith
        [
          "FAILED: requirement leaf>=2"
          "FAILED: requirement absent-two"
          "FAILED: import options.broken"
          "wrong.py: ZeroDivisionError"
          "slow.py: exceeded the time limit of 3 s"
        ]
        (
          withOptions (
            mode
            // {
              pythonVerifyScripts = [
                (pkgs.writeText "wrong.py" "1 / 0")
                (pkgs.writeText "slow.py" "import time; time.sleep(600)")
              ];
              pythonVerifyTimeout = 3;
            }
          )
        )
    )
  );

  verify-store-only = failsWith [ "mapped libraries from outside" "liboutside.so" ] (
    package "store-only" { "loads.py" = "import ctypes, os; ctypes.CDLL(os.environ['LIBRARY'])"; } {
      preFixup = ''
        echo 'int outside;' | $CC -shared -xc - -o liboutside.so
        pythonVerifyFlags="--env LIBRARY=$PWD/liboutside.so"
      '';
      pythonVerifyStoreOnly = true;
    }
  );

  verify-is-strict =
    let
      faulty =
        attrs:
        package "faulty"
          (
            {
              "faulty/__init__.py" = "";
              "faulty/cli.py" = "import undeclared";
              "faulty-1.0.dist-info/entry_points.txt" = "[console_scripts]\nfaulty = faulty.cli:main";
            }
            // metadata "faulty" [ ]
          )
          (
            {
              preFixup = ''
                install -D /dev/null $out/bin/faulty
                echo 'int absent(void); int PyInit_lazy(void) { return absent(); }' |
                  $CC -shared -fPIC -xc - -o $out/${ps.python.sitePackages}/faulty/lazy.abi3.so
              '';
            }
            // attrs
          );
    in
    all "verify-is-strict" [
      (failsWith [
        "undefined symbol: absent"
        "FAILED: command bin/faulty"
        ''pythonVerifySkipExtensions = [ "bin/faulty" "faulty/lazy.abi3.so" ];''
      ] (faulty { }))
      (faulty {
        pythonVerifySkipExtensions = [
          "bin/faulty"
          "faulty/lazy.abi3.so"
        ];
      })
      (faulty { pythonVerifyDeep = false; })
    ];

  verify-before-tests = failsWith [ "FAILED: import misspelt" ] (sample {
    # Without pythonUnshadowHook the tests would fail, and end the build, if they came first.
    nativeCheckInputs = [
      pytestCheckHook
      pythonVerifyImportsHook
    ];
    pythonImportsCheck = [ "misspelt" ];
  });

  unshadow-before-tests = all "unshadow-before-tests" [
    (sample {
      nativeCheckInputs = [
        pytestCheckHook
        pythonUnshadowHook
      ];
    })
    (sample {
      __structuredAttrs = true;
      nativeBuildInputs = [
        pythonUnshadowHook
        pythonVerifyImportsHook
      ];
      nativeCheckInputs = [ pytestCheckHook ];
    })
    (sample handWritten)
    (sample (handWritten // { postPatch = "mkdir src; mv sample src; sed -i '/^packages/d' pyproject.toml"; }))
    (sample (
      handWritten
      // {
        pythonUnshadowFlags = [ "--no-copy" ];
        postPatch = ''echo 'def test_where(): assert "/site-packages/" in sample.__file__' >>tests/test_sample.py'';
      }
    ))
    (sample (handWritten // { dontFixup = true; }))
    (failsWith [ "the source was imported" ] (
      sample (handWritten // { dontPythonUnshadow = true; })
    ))
  ];

  unshadow-without-source = all "unshadow-without-source" [
    (package "no-source" { "alone.py" = ""; } { nativeBuildInputs = [ pythonUnshadowHook ]; })
    (ps.buildPythonPackage {
      pname = "sample";
      version = "1.0";
      format = "wheel";
      src = "${(sample { doCheck = false; }).dist}/sample-1.0-py3-none-any.whl";
      nativeBuildInputs = [
        pythonUnshadowHook
        pythonVerifyImportsHook
      ];
    })
  ];

  unshadow-multidict = multidict { };

  unshadow-multidict-control =
    failsWith
      [
        "multidict-6.7.0/multidict/__init__.py"
        "No module named 'multidict._multidict'"
      ]
      (multidict {
        dontPythonUnshadow = true;
        pytestFlags = [ "--exitfirst" ];
      });
}
