#!/bin/bash
# Runs Debian's compiler against the store's glibc. Store directories given with -L join the rpath.
export PATH=@binutils@/bin
flags=(--sysroot=/nonexistent -B@glibc@/lib -B@binutils@/bin
    -idirafter @glibc@/include/x86_64-linux-gnu -idirafter @glibc@/include)
[[ " ${NIX_HARDENING_ENABLE-} " != *" format "* ]] || flags+=(-Wformat -Werror=format-security)
# The linker must follow the search paths of the libraries that it is given, and no default ones.
link=("-Wl,--sysroot=/,-nostdlib" -L@glibc@/lib -L@gccLib@/lib "-Wl,-rpath,@glibc@/lib:@gccLib@/lib")
loader=("-Wl,-dynamic-linker,@glibc@/lib/ld-linux-x86-64.so.2")
read -ra includes <<<"${NIX_CFLAGS_COMPILE-}"
for argument in $NIX_LDFLAGS; do link+=("$argument" "-Wl,-rpath,${argument#-L}"); done
has_input=
for argument in "$@"; do
    case $argument in
    -c | -E | -S | -M | -MM | c-header | c++-header) compile_only=1 ;;
    -static) loader=() ;;
    -L/nix/store/*) link+=("-Wl,-rpath,${argument#-L}") ;;
    - | [!-]*) has_input=1 ;;
    esac
done
[[ -n $has_input && -z ${compile_only-} ]] || link=() loader=()
exec @compiler@ "${flags[@]}" "$@" "${includes[@]}" "${link[@]}" "${loader[@]}"
