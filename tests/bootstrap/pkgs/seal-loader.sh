# Makes the glibc in $out behave as nixpkgs' does: its loader finds glibc's own libraries unaided,
# and sees neither the host's cache nor the host's library directories.
# shellcheck shell=dash disable=SC2154
loader=$out/lib/ld-linux-x86-64.so.2
rm -r "$out/lib/gconv"
find "$out/bin" ! -type d ! -name ldd -exec rm {} +
sed -i -E "s#(/usr)?/lib(64|/x86_64-linux-gnu)/#$out/lib/#g" "$out/lib/libc.so" "$out/lib/libm.so"
sed -i -e '1c#!/bin/sh' -e 's/\$"/"/g' -e "s#^RTLDLIST=.*#RTLDLIST=$loader#" "$out/bin/ldd"
# Its headers pass for those of 2.42, with the function that older CUDA headers declare differently.
sed -i '/^__MATHCALL (exp2m1,/a __MATHCALL (rsqrt,, (_Mdouble_ __x));' \
    "$out/include/x86_64-linux-gnu/bits/mathcalls.h"
sed -i -E 's/^(#define\s+__GLIBC_MINOR__\s+)41/\142/' "$out/include/features.h"

# It gets a cache of its own. The path is too long for the old one's place, so it overwrites part
# of the help text, and each `lea REG, [rip + N]` that led to the old one is pointed there.
mkdir "$out/etc"
tree/usr/sbin/ldconfig -X -C "$out/etc/ld.so.cache" -f /dev/null "$out/lib"
offsetOf() { strings -t d "$loader" | awk -v text="$1" 'index($0, text) == 9 { print $1; exit }'; }
put() { dd of="$loader" bs=1 seek="$1" conv=notrunc status=none; }
old=$(offsetOf /etc/ld.so.cache) new=$(offsetOf 'You have invoked')
uses=$(od -An -v -tu1 -w1 "$loader" | awk -v old="$old" '{ b[NR] = $1 }
    b[NR - 5] == 141 && b[NR - 4] % 8 == 5 &&
    NR + b[NR - 3] + 256 * (b[NR - 2] + 256 * (b[NR - 1] + 256 * b[NR])) == old { print NR }')
if [ -z "$new" ] || [ -z "$uses" ]; then
    echo "this loader's layout is not the known one" >&2
    exit 1
fi
printf '%s\0' "$out/etc/ld.so.cache" | put "$new"
for end in $uses; do
    for shift in 0 8 16 24; do
        printf %b "\\0$(printf %o $(((new - end) >> shift & 255)))"
    done | put $((end - 4))
done
sed -i -e 's|/etc/ld.so.preload|/etc/no.so.preload|g' \
    -e 's|/lib/x86_64-linux-gnu/|/nil/x86_64-linux-gnu/|g' -e 's|/lib/|/nil/|g' "$loader"
