# shellcheck shell=bash
# What the setup hooks share.

# Runs a command of wheelmoor's, and has it word its advice for this derivation.
_wheelmoor() {
    # These variables describe the package's interpreter, which need not be wheelmoor's.
    env -u PYTHONPATH -u _PYTHON_HOST_PLATFORM -u _PYTHON_SYSCONFIGDATA_NAME \
        @wheelmoor@ "$1" "--nix=${pinMember-}" "${@:2}"
}

# Adds OPTION=WORD to the array named first, for each word of the list variables that follow.
_wheelmoorOptions() {
    local -n _options=$1
    local _option=$2 _variable _word
    local -a _words
    for _variable in "${@:3}"; do
        _words=()
        concatTo _words "$_variable"
        # nixpkgs lets `true`, which arrives as 1, stand for every name in these.
        case $_variable=${_words[*]} in
        autoPatchelfIgnoreMissingDeps=1 | pythonRelaxDeps=1 | pythonRemoveDeps=1) _words=("*") ;;
        esac
        for _word in "${_words[@]}"; do _options+=("$_option=$_word"); done
    done
}

# Prints the output that holds the Python package.
_wheelmoorPrefix() {
    local output=out name
    for name in $(getAllOutputNames); do
        if [[ $name == python ]]; then output=python; fi
    done
    printf %s "${!output}"
}
