# QEMU for Arm programs, and in `binfmt` the line that registers it.
let
  pkgs = import <nixpkgs> { };

  # The header of a 64-bit Arm program, whatever its ABI, and whether or not it is position-independent.
  magic = ''\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'';
  mask = ''\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'';
in
pkgs.runCommandCC "arm-emulator" { } ''
  mkdir $out
  cc -static -DQEMU='"${pkgs.qemu-user}/bin/qemu-aarch64"' ${./emulator.c} -o $out/emulator
  echo ':aarch64:M::${magic}:${mask}:'$out/emulator:FP >$out/binfmt
''
