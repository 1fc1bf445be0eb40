# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # stdenv, the derivation and common.sh share the variables.
# Installs the wheel $src by its plan. pkgs/builder uses it, with the other two: see docs/builder.md.
# shellcheck source=hooks/common.sh
source @common@

_wheelmoorAttributes+=(NIX_ATTRS_JSON_FILE exclude pythonRelaxDeps pythonRemoveDeps skipEdits)
_wheelmoorAttributes+=(wheelCycleLibs wheelMembers)
_wheelmoorPrograms=@builderPrograms@
_wheelmoorValues+=("wheelPlan=$wheelPlan")

wheelInstallPhase() {
    runHook preInstall
    _wheelmoorValues+=("wheel=$src")
    _wheelmoor install

    pushd "$out/@sitePackages@" >/dev/null || return
    patchPhase
    popd >/dev/null || return

    export PYTHONPATH=$out/@sitePackages@${PYTHONPATH:+:$PYTHONPATH}
    runHook postInstall
}

# One process takes the remaining steps, the other hooks' too, once nothing else will change a file.
_wheelFinishLast() {
    _wheelFinishes=1
    postFixupHooks+=(_wheelFinish)
}

_wheelFinish() {
    local steps=record,compile
    if _wheelRepairIsOn; then steps=repair,$steps; fi
    if [[ -z ${dontPythonVerifyImports-} ]]; then steps+=,verify; fi
    _wheelmoor "$steps"
}

preFixupHooks+=(_wheelFinishLast)
