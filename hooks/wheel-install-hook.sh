# shellcheck shell=bash
# shellcheck disable=SC2154 # stdenv and the derivation set the variables.
# Installs the wheel $src with its edits and patches. pkgs/builder uses it; see docs/builder.md.
# shellcheck source=hooks/common.sh
source @common@

_wheelInstall() {
    _wheelmoor install "--prefix=$out" --python=@python@ "--jobs=${NIX_BUILD_CORES:-1}" "$@"
}

wheelInstallPhase() {
    runHook preInstall

    # What the facts ask for stands apart, so that a user's `edits` and `exclude` only add to it.
    printf %s "$wheelKnownChanges" >"$NIX_BUILD_TOP/known-changes.json"
    local -a flags=("--changes=$NIX_BUILD_TOP/known-changes.json")
    if [[ -n ${NIX_ATTRS_JSON_FILE-} ]]; then flags+=("--changes=$NIX_ATTRS_JSON_FILE"); fi
    _wheelmoorOptions flags --exclude-if-present wheelKnownExclusions
    _wheelmoorOptions flags --exclude exclude
    _wheelmoorOptions flags --skip-edit skipEdits
    _wheelmoorOptions flags --relax pythonRelaxDeps pythonVerifyRelaxDeps
    _wheelmoorOptions flags --remove-requirement pythonRemoveDeps
    _wheelInstall "$src" --no-compile "${flags[@]}"

    pushd "$out/@sitePackages@" >/dev/null || return
    patchPhase
    popd >/dev/null || return

    export PYTHONPATH=$out/@sitePackages@${PYTHONPATH:+:$PYTHONPATH}
    runHook postInstall
}

# Python never compares this bytecode with its source, so it is written after every other change.
_wheelInstallBytecode() {
    _wheelInstall --compile-only
}

postFixupHooks+=(_wheelInstallBytecode)
