# Takes the place of the part of seal-loader.sh that edits x86 instructions. On Arm, an address is
# made by `adrp REG, PAGE` and a later `add REG2, REG, OFFSET`. Each pair that led to $old is pointed at $new.
# shellcheck shell=dash disable=SC2154
od -An -v -tu4 -w4 "$loader" | awk -v old="$old" '
    function bits(from, count) { return and(rshift($1, from), lshift(1, count) - 1) }
    { here = 4 * (NR - 1) }
    bits(31, 1) == 1 && bits(24, 5) == 16 {
        made[bits(0, 5)] = here
        page[bits(0, 5)] = int(here / 4096) + 4 * bits(5, 19) + bits(29, 2)
    }
    bits(22, 10) == 580 && 4096 * page[bits(5, 5)] + bits(10, 12) == old {
        print made[bits(5, 5)], here, bits(5, 5), bits(0, 5)
    }' >pairs
if [ -z "$new" ] || [ ! -s pairs ]; then
    echo "this loader's layout is not the known one" >&2
    exit 1
fi
printf '%s\0' "$out/etc/ld.so.cache" | put "$new"
word() { for shift in 0 8 16 24; do printf %b "\\0$(printf %o $(($1 >> shift & 255)))"; done; }
while read -r adrp add source target; do
    pages=$((new / 4096 - adrp / 4096))
    word $((0x90000000 | (pages & 3) << 29 | pages >> 2 << 5 | source)) | put "$adrp"
    word $((0x91000000 | new % 4096 << 10 | source << 5 | target)) | put "$add"
done <pairs
