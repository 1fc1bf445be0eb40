# shellcheck shell=bash
# shellcheck disable=SC2154 # stdenv and the derivation set the variables.
# Runs `wheelmoor unshadow` before the tests. The options are in docs/unshadow.md.
# shellcheck source=hooks/common.sh
source @common@

_pythonUnshadowNoteSource() {
    _pythonUnshadowSource=$(realpath -- "${sourceRoot:-.}")
}

pythonUnshadowPhase() {
    local site
    site=$(_wheelmoorPrefix)/@sitePackages@

    # The build may have moved to a subdirectory, and the tests would start there.
    local -a flags=("--site=$site" "--source=${_pythonUnshadowSource:-$PWD}" "--root=$PWD")
    local -a forPytest=()
    concatTo forPytest pytestFlags pytestFlagsArray
    flags+=("${forPytest[@]/#/--pytest-flag=}")
    concatTo flags pythonUnshadowFlags
    _wheelmoorRun wheelmoor-unshadow "${flags[@]}"

    # A hand-written installPhase does not put the installed copy on the path.
    export PYTHONPATH=$site${PYTHONPATH:+:$PYTHONPATH}
}

if [[ -z ${dontPythonUnshadow-} && -z ${dontUnpack-} ]]; then
    postUnpackHooks+=(_pythonUnshadowNoteSource)
    # A hand-written checkPhase follows fixupPhase directly and need not run any hook.
    if [[ -z ${dontFixup-} ]]; then
        postFixupHooks+=(pythonUnshadowPhase)
    else
        appendToVar preFixupPhases pythonUnshadowPhase
    fi
fi
