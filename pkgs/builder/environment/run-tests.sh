# shellcheck shell=bash
# shellcheck disable=SC2154 # check.nix and stdenv set the variables.
# The shell functions that check.nix runs in its phases.

# Usage: unshadow PROGRAM FOLDER SITE, for each local package.
unshadow() {
    if [[ -n ${dontPythonUnshadow-} ]]; then return; fi
    local -a flags=("--source=$2" "--site=$3" "--root=$PWD/$projectFolder")
    concatTo flags pythonUnshadowFlags
    echo "wheelmoor: the next lines are about the sandbox's copy of the source, not your files"
    "$1" "${flags[@]}" "--path-file=$NIX_BUILD_TOP/import-roots"
}

# Usage: imitateCi VENV PATH [NAME=VALUE...]. Tests are written for a CI job, not for a Nix build.
imitateCi() {
    # A derivation's attributes are variables, and pydantic-settings would fill a field from `name`.
    local _variable
    for _variable in $(export -p | sed -n 's/^declare -x \([a-z][A-Za-z0-9_]*\)\(=.*\)\?$/\1/p'); do
        export -n "${_variable?}"
    done
    unset PYTHONPATH SOURCE_DATE_EPOCH TEMP TEMPDIR TERM TMP

    export HOME=$NIX_BUILD_TOP/.home TMPDIR=$NIX_BUILD_TOP/tmp
    mkdir -p "$HOME" "$TMPDIR"
    USER=$(id -un)
    export USER LOGNAME=$USER VIRTUAL_ENV=$1 PATH=$2:$PATH CI=${CI-true}
    export SSL_CERT_FILE NIX_SSL_CERT_FILE # With __structuredAttrs, they are not exported yet.
    # Otherwise huggingface_hub tries the network for minutes before it gives up.
    export HF_HUB_OFFLINE=${HF_HUB_OFFLINE-1}
    if [[ -s $NIX_BUILD_TOP/import-roots ]]; then
        PYTHONPATH=$(paste -s -d : "$NIX_BUILD_TOP/import-roots")
        export PYTHONPATH
    fi

    # In CI the source is a git checkout. Tests ask git for its top folder, and for its files.
    if [[ ! -e .git ]]; then
        git init --quiet --initial-branch=main --template=
        mkdir .git/info
        echo .unshadowed >.git/info/exclude
        git add --all --force -- . ':(exclude,glob)**/.unshadowed/**'
        git -c user.name=Nix -c user.email= -c gc.auto=0 commit --quiet --allow-empty --message=Source
    fi
    cd "$projectFolder" || exit
    if (($# > 2)); then export "${@:3}"; fi
}

# Usage: runTests COMMAND..., where the command starts run_tests.py.
runTests() {
    runHook preCheck
    local -a _flags=()
    concatTo _flags pytestFlags
    "$@" "${allowNoTests-}" "${_flags[@]}"
    runHook postCheck
}
