# Builds a small binary release into the current directory, as if on another distribution.
# shellcheck shell=bash

# library PATH VALUE [ARGUMENT...]: exports a function, named after the file, that returns VALUE.
library() {
    local path=$1 value=$2 name
    shift 2
    name=$(basename "${path%%.so*}")
    mkdir -p "$(dirname "$path")"
    echo "int libdep(void); int $name(void) { return $value; }" |
        $CC -shared -fPIC -x c - -x none -o "$path" -Wl,-soname,"$(basename "$path")" "$@"
    patchelf --remove-rpath "$path"
}

library dep/libdep.so.1 1
library late/liblate.so.2 300
library stubs/libgpu.so.1 0
library lib/libcore.so 'libdep() + 20' dep/libdep.so.1
library extra/libplugin.so 0 -Wl,--no-as-needed stubs/libgpu.so.1
library extra/libstack.so 4 -z execstack -g
library extra/libsigned.so 'libdep()' dep/libdep.so.1
library extra/libsealed.so 5
echo 'a signature' | tee -a extra/libsigned.so >>extra/libsealed.so

mkdir bin
# shellcheck disable=SC2154 # The derivation sets it.
$CC -x c "$toolSource" -x none -o bin/tool lib/libcore.so -Wl,-rpath-link,dep -ldl
patchelf --set-rpath /home/upstream/build/lib bin/tool
patchelf --set-interpreter /lib/foreign-ld.so bin/tool
