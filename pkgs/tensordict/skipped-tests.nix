# The parts of upstream's suite that a source build skips, by release. Names match as substrings.
{
  lib,
  hostPlatform,
  slowTests,
  torchVersion,
}:
let
  inherit (hostPlatform) isDarwin;
  isArmLinux = hostPlatform.isLinux && hostPlatform.isAarch64;

  # Each starts pools of processes, which takes many minutes in all, and hangs on macOS.
  multiprocessing = lib.optionals (!slowTests || isDarwin) [
    "test_chunksize_num_chunks"
    "test_index_with_generator"
    "test_map"
    "test_multiprocessing"
  ];
in
{
  "0.13.0" = {
    disabledTestPaths = [
      "test/test_compile.py" # torch.compile breaks its graphs where the tests forbid it.
    ]
    ++ lib.optionals isDarwin [
      "test/test_distributed.py" # Hangs.
      "test/test_h5.py" # Hangs at exit, on its process pool.
      "test/test_memmap.py" # Likewise.
    ];

    disabledTests = [
      "test_copy_onto" # A race, which can hang.
      "test_map_iter_interrupt_early" # Hangs.
      "test_save_load_memmap" # Fails: it reads back other metadata than it expects.
    ]
    ++ multiprocessing
    # These fail with torch 2.16, and nixpkgs runs them with 2.12.
    ++ lib.optionals (lib.versionAtLeast torchVersion "2.13") [
      "test_squeeze_with_none" # torch refuses dim=None. The name covers the _legacy twin.
      "TestLikeConstructors" # Ends in errors.
      "test_jacfwd" # A deprecation warning from torch counts as an error.
      "test_hessian" # Likewise.
      "test_dtensor" # Fails.
    ]
    ++ lib.optionals isArmLinux [
      # cpuinfo cannot identify the processor in the sandbox.
      "test_cast_to"
      "test_casts"
      "test_td_params_cast"
    ];
  };

  "0.5.0" = {
    disabledTestPaths = lib.optionals isDarwin [
      "test/test_compile.py" # No OpenMP.
      "test/test_distributed.py" # No distributed back end.
    ];

    disabledTests = [
      "test_copy_onto" # Hangs.
      "test_mp" # Errors from multiprocessing.
      # The compiler back end fails.
      "test_functional"
      "test_linear"
      "test_seq"
      "test_seq_lmbda"
    ]
    ++ multiprocessing
    ++ lib.optionals isArmLinux [
      # An internal error in torch.
      "test_add_scale_sequence"
      "test_modules"
      "test_setattr"
      "test_isend" # Reads an empty queue.
      "test_map_iter_interrupt_early" # Hangs.
    ];
  };
}
