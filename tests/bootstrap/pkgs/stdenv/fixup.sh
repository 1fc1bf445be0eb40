# What nixpkgs does to every output unless told not to. A repair has to survive all of it.
# shellcheck shell=bash disable=SC2154
shrinkRpaths() {
    [[ -z ${dontPatchELF-} ]] || return 0
    local file
    while IFS= read -r -d '' file; do
        if isELF "$file"; then patchelf --shrink-rpath "$file" 2>/dev/null || true; fi
    done < <(find "$prefix" -type f -print0)
}

auditTmpdir() {
    local file
    while IFS= read -r -d '' file; do
        if isELF "$file" && [[ :$(patchelf --print-rpath "$file" 2>/dev/null) == *:$TMPDIR/* ]]; then
            echo "RPATH of binary $file contains a forbidden reference to $TMPDIR/" && exit 1
        fi
    done < <(find "$1" -type f -print0)
}

auditOutput() { [[ -n ${noAuditTmpdir-} ]] || auditTmpdir "$prefix"; }

moveToShare() {
    local folder folders=()
    concatTo folders forceShare
    [[ -n ${folders[*]} ]] || folders=(doc info man)
    for folder in "${folders[@]}"; do
        [[ -d $out/$folder && ! -d $out/share/$folder ]] || continue
        mkdir -p "$out/share" && mv "$out/$folder" "$out/share"
    done
}

compressManPages() {
    [[ -z ${dontGzipMan-} && -d $prefix/share/man ]] || return 0
    find "$prefix/share/man" -type f ! -name '*.gz' -exec gzip --no-name --force {} +
}

# Moves the files of one folder of the output into another, and leaves a link.
mergeFolder() {
    [[ -d $prefix/$1 && ! -L $prefix/$1 ]] || return 0
    mkdir -p "$prefix/$2" && cp -aT "$prefix/$1" "$prefix/$2" && rm -r "${prefix:?}/$1"
    ln -sr "$prefix/$2" "$prefix/$1"
}

moveFolders() {
    [[ -n ${dontMoveSbin-} ]] || mergeFolder sbin bin
    [[ -n ${dontMoveSystemdUserUnits-} ]] || mergeFolder lib/systemd/user share/systemd/user
}

stripBinaries() {
    [[ -z ${dontStrip-} ]] && command -v strip >/dev/null || return 0
    local file
    while IFS= read -r -d '' file; do
        if isELF "$file"; then strip -S -p "$file" 2>/dev/null || true; fi
    done < <(find "$prefix"/{bin,lib,libexec} -type f -print0 2>/dev/null)
}

patchShebangs() {
    local file program rest found modified
    [[ $1 != --* ]] || shift
    while IFS= read -r -d '' file; do
        [[ $(head -c 2 "$file" | tr -d '\0') == '#!' ]] || continue
        read -r program rest < <(head -n 1 "$file" | cut -c 3-)
        [[ $program != /nix/store/* ]] || continue
        [[ $program != */env ]] || read -r program rest <<<"$rest"
        found=$(PATH=$HOST_PATH command -v "${program##*/}") || continue
        modified=$(stat --format=%y "$file")
        sed -i "1c#!$found${rest:+ $rest}" "$file"
        touch --date="$modified" "$file"
    done < <(find "$@" -type f -perm -100 -print0)
}

patchOutputShebangs() { [[ -n ${dontPatchShebangs-} ]] || patchShebangs "$prefix"; }

refuseBrokenLinks() {
    local output broken
    for output in $(getAllOutputNames); do
        [[ -e ${!output} && -z ${dontCheckForBrokenSymlinks-} ]] || continue
        broken=$(find "${!output}" -xtype l \( -lname '/nix/store/*' -o ! -lname '/*' \))
        [[ -z $broken ]] || { echo "ERROR: noBrokenSymlinks: $broken" >&2 && return 1; }
    done
}
