# Ways to make a check.
{ pkgs }:
let
  inherit (pkgs) lib;
in
rec {
  # A workload with only the files that it needs, so that editing one reruns no other.
  workloadWith =
    others: file:
    let
      directory = builtins.path {
        name = "workloads";
        path = ../workloads;
        filter = path: _: lib.elem (baseNameOf path) ([ file ] ++ others);
      };
    in
    "${directory}/${file}";
  workload = workloadWith [ "mapped.py" ];

  # `bare COMMAND` runs a command with nothing of the build's environment, and an empty PATH.
  sandboxed =
    name: script:
    pkgs.runCommand name { } ''
      mkdir home tmp
      bare() { env -i PATH= HOME="$PWD/home" TMPDIR="$PWD/tmp" "$@"; }
      ${script}
      touch $out
    '';

  # Runs `file arguments` in withPackages, and again from a plain PYTHONPATH.
  inBothWays =
    name: package: file: arguments:
    let
      python = package.pythonModule;
    in
    sandboxed name ''
      bare ${envWith [ package ]} ${workload file} ${arguments}
      bare PYTHONPATH=${python.pkgs.makePythonPath [ package ]} \
        ${python.interpreter} ${workload file} ${arguments}
    '';

  envWith = packages: ((lib.head packages).pythonModule.withPackages (_: packages)).interpreter;

  # The build of `drv` must fail, with `text` in its log.
  failsWith =
    name: text: drv:
    sandboxed name ''
      grep -F ${lib.escapeShellArg text} ${pkgs.testers.testBuildFailure drv}/testBuildFailure.log
    '';

  # Runs `script` with the store paths of the runtime closure of `package` in the file `closure`.
  aboutClosure =
    name: package: script:
    pkgs.runCommand name
      {
        exportReferencesGraph = [
          "graph"
          package
        ];
      }
      ''
        grep ^/ graph | sort -u >closure
        holds() { grep -E -- "$1" closure; }
        lacks() { if holds "$1"; then echo "the closure must not hold that" >&2 && exit 1; fi; }
        ${script}
        touch $out
      '';

  # Each of `tests` is named by what it claims, and is a boolean or { expr; expected; }.
  allHold =
    name: tests:
    let
      failuresOf =
        claim: test:
        if builtins.isBool test then
          lib.optional (!test) claim
        else if test.expr != test.expected then
          [ "${claim}: expected ${builtins.toJSON test.expected}, got ${builtins.toJSON test.expr}" ]
        else
          [ ];
      broken = lib.concatLists (lib.mapAttrsToList failuresOf tests);
    in
    # The assertion is inside the script, so that listing the checks evaluates no test.
    sandboxed name (
      assert lib.assertMsg (broken == [ ]) (lib.concatStringsSep "\n  " ([ "${name}: not true:" ] ++ broken));
      "echo ${toString (lib.length (lib.attrNames tests))} facts hold"
    );

  evaluates = drv: (builtins.tryEval drv.drvPath).success;
  # Returns `holds`. If that is false, it first prints what was expected and what was found.
  orSay = holds: expected: got: holds || builtins.trace "expected ${toString expected}, got ${toString got}" false;
  same = a: b: orSay (a.drvPath == b.drvPath) b.drvPath a.drvPath;
  differs = a: b: a.drvPath != b.drvPath;
  marked = package: package.overridePythonAttrs { mark = "1"; };

  # Whether `wanted` is the only build of its project that `drvs` bring.
  hasOnly =
    wanted: drvs:
    let
      builds = lib.filter (m: m.pname or "" == wanted.pname) (wanted.pythonModule.pkgs.requiredPythonModules drvs);
      paths = lib.unique (map (m: m.drvPath) builds);
    in
    orSay (paths == [ wanted.drvPath ]) wanted.drvPath paths;

  refusedWith =
    texts: drv:
    orSay (!evaluates drv && lib.all (text: lib.hasInfix text drv.refusal) texts) texts (
      if evaluates drv then "no refusal" else drv.refusal
    );

  # Loads each library of `packages` alone.
  loadAlone =
    name: packages:
    let
      plan = map (package: {
        path = package;
        optional = package.facts.optional;
        opens =
          lib.concatMap (edge: map (name: "${package.facts.opener}=${name}") edge.names or [ ]) package.facts.opens
          # No fact names these: repair must have read them in the files.
          ++ [
            "libcublasLt.so.13=libnvrtc.so.13"
            "libcudnn_cnn_infer.so.8=libnvrtc.so"
            "libcudnn_engines_precompiled.so.9=libcublasLt.so.*"
            "libcudnn_engines_tensor_ir.so.9=libcudart.so"
            "libcudnn_engines_tensor_ir.so.9=libnvJitLink.so"
            "libcudnn_graph.so.9=libnvrtc.so"
            "libcusparse.so.12=libnvJitLink.so*"
            "libcusparseLt.so.0=libnvrtc.so.*"
            "libnvrtc.so.*=libnvrtc-builtins.so.*"
            "libnvshmem_host.so.3=libnccl.so.2"
          ];
      }) packages;
    in
    sandboxed name ''
      bare ${(lib.head packages).pythonModule.interpreter} ${workload "load_alone.py"} \
        ${pkgs.writeText "plan.json" (builtins.toJSON plan)}
    '';
}
