# shellcheck shell=bash
# What the setup hooks share. They hand the derivation's attributes to Python, where
# python/wheelmoor/core/attributes.py reads them.

# Usage: _wheelmoorRun PROGRAM ARGUMENT... wheel-install-hook.sh sets _wheelmoorPrograms, to get the
# builder's programs. The variables unset here are meant for the package's Python, not wheelmoor's.
_wheelmoorRun() {
    env -u PYTHONPATH -u _PYTHON_HOST_PLATFORM -u _PYTHON_SYSCONFIGDATA_NAME \
        "${_wheelmoorPrograms:-@programs@}/$1" "${@:2}"
}

# Usage: _wheelmoor STEP,... [PATH...]. The paths are those to repair; by default, the outputs.
# Each hook lists its variables in _wheelmoorAttributes, and adds NAME=VALUE to _wheelmoorValues.
_wheelmoor() {
    local name
    local -a items paths=("${@:2}") words=("prefix=$(_wheelmoorPrefix)" "store=${NIX_STORE-}")
    if ((${#paths[@]})); then
        words+=(isPart=1)
    else
        mapfile -t paths < <(_wheelmoorOutputs)
    fi
    words+=("${paths[@]/#/path=}" "bintools=${NIX_BINTOOLS-}")
    # shellcheck disable=SC2154
    for name in NIX_BUILD_CORES autoPatchelfIgnoreMissingDeps "${!wheelRepair@}" "${!pythonVerify@}" \
        "${_wheelmoorAttributes[@]}"; do
        items=()
        concatTo items "$name"
        # The bare name tells Python that the variable is set, even if it has no items.
        words+=("$name" "${items[@]/#/$name=}")
    done
    # shellcheck disable=SC2154
    _wheelmoorRun wheelmoor-hook "$1" "${_wheelmoorValues[@]}" "${words[@]}"
}

# Prints the path of each output that may have files to repair.
_wheelmoorOutputs() {
    local name
    for name in $(getAllOutputNames); do
        if [[ $name != debug && -e ${!name} && ! -L ${!name} ]]; then echo "${!name}"; fi
    done
}

# Prints the output that holds the Python package.
_wheelmoorPrefix() {
    local output=out name
    for name in $(getAllOutputNames); do
        if [[ $name == python ]]; then output=python; fi
    done
    printf %s "${!output-}"
}
