# shellcheck shell=bash
# shellcheck disable=SC2154 # merge.nix sets the variables.
# nixpkgs' buildEnv drops whatever is named `log` from each folder that it merges, such as a package
# `log` in site-packages. This links those files too.

linkLogs() {
    local -a packages=() folders=()
    local package folder
    concatTo packages mergedPackages
    # A merged folder is a real one; any other is a link. Each program in bin has its wrapper.
    mapfile -t folders < <(find "$out" -path "$out/bin" -prune -o -type d -printf '%P\n')

    # Of two files at one path the first package's wins, so that one is linked last.
    while read -r package; do
        for folder in "${folders[@]}"; do
            if [[ -e $package/$folder/log ]]; then
                cp --recursive --symbolic-link --force --no-preserve=mode \
                    "$package/$folder/log" "$out/$folder"
            fi
        done
    done < <(printf '%s\n' "${packages[@]}" | tac)
}

linkLogs
