# shellcheck shell=bash
# shellcheck disable=SC2154 # stdenv and the derivation set the variables.
# Runs `wheelmoor unshadow` before the tests. The options are in docs/unshadow.md.
# shellcheck source=hooks/common.sh
source @common@

_pythonUnshadowNoteSource() {
    _pythonUnshadowSource=$(realpath -- "${sourceRoot:-.}")
}

pythonUnshadowPhase() {
    local site roots
    site=$(_wheelmoorPrefix)/@sitePackages@

    # The build may have moved to a subdirectory, and the tests would start there.
    local -a flags=("--site=$site" "--source=${_pythonUnshadowSource:-$PWD}" "--root=$PWD")
    concatTo flags pythonUnshadowFlags
    roots=$(mktemp)
    _wheelmoorRun wheelmoor-unshadow "${flags[@]}" "--path-file=$roots"

    # The tests import the copies. What has no source, such as a top-level extension, comes from the
    # output, which a hand-written installPhase does not put on the path.
    PYTHONPATH=$(tr '\n' : <"$roots")$site${PYTHONPATH:+:$PYTHONPATH}
    export PYTHONPATH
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
