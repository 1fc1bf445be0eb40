# shellcheck shell=bash
# Usage: settingsAreOld STATE. Whether python/wheelmoor/tools/shell/builds.py must write uv's settings again.
settingsAreOld() {
    local file
    [[ -f $1/watched ]] || return
    while IFS= read -r -d '' file; do
        if [[ $file -nt $1/uv/uv.toml ]]; then return 0; fi
    done <"$1/watched"
    return 1
}
