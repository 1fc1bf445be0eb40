# shellcheck shell=bash
# shellcheck disable=SC2154 # stdenv and the derivation set the variables.
# Runs `wheelmoor unshadow` before the tests. The options are in docs/unshadow.md.
# shellcheck source=hooks/common.sh
source @common@

_pythonUnshadowRecordSource() {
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

    # The tests import the copies that now stand in the source's place. A module with no source, such
    # as a top-level extension, must come from the output. A hand-written installPhase leaves that off
    # PYTHONPATH, so it is added here.
    PYTHONPATH=$(tr '\n' : <"$roots")$site${PYTHONPATH:+:$PYTHONPATH}
    export PYTHONPATH
}

if [[ -z ${dontPythonUnshadow-} && -z ${dontUnpack-} ]]; then
    postUnpackHooks+=(_pythonUnshadowRecordSource)
    # preCheck will not do: a hand-written checkPhase need not run it. In a Python package the
    # tests follow fixupPhase, so this runs at that phase's end, or before it if it is skipped.
    if [[ -z ${dontFixup-} ]]; then
        postFixupHooks+=(pythonUnshadowPhase)
    else
        appendToVar preFixupPhases pythonUnshadowPhase
    fi
fi
