# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # stdenv, the derivation and common.sh share the variables.
# Installs the wheel $src by its plan. pkgs/builder gives this hook to each pinned wheel, together
# with wheelRepairHook and pythonVerifyImportsHook.
# shellcheck source=hooks/common.sh
source @common@

_wheelmoorAttributes+=(NIX_ATTRS_JSON_FILE exclude pythonRelaxDeps pythonRemoveDeps skipEdits)
_wheelmoorAttributes+=(wheelCycleLibs wheelOthers wheelOwnPython)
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

# Patches shebangs in stdenv's place, but a script outside bin keeps `#!/usr/bin/env python`. The
# store's bare Python would lack the script's packages, and Django's manage.py is a template to copy.
_wheelPatchShebangs() {
    if [[ -n ${dontPatchShebangs-} ]]; then return 0; fi
    dontPatchShebangs=1
    local file line throughEnv='^#! */usr/bin/env +(-S +)?python'
    local -a scripts=()
    while IFS= read -r -d '' file; do
        LC_ALL=C read -r -n 256 line <"$file" || true
        if [[ $line == '#!'* && ($file == "$out"/bin/* || ! $line =~ $throughEnv) ]]; then
            scripts+=("$file")
        fi
    done < <(find "$out" -type f -perm -0100 -print0)
    if ((${#scripts[@]})); then patchShebangs --host "${scripts[@]}"; fi
}

# To start Python only once, _wheelFinish runs the other two hooks' steps as well. It is added to
# postFixupHooks this late so that it comes after every other hook that may change a file.
_wheelScheduleFinish() {
    _wheelInstallRunsAllSteps=1
    postFixupHooks+=(_wheelFinish)
}

_wheelFinish() {
    local steps=record,compile
    if _wheelRepairIsOn; then steps=repair,$steps; fi
    if [[ -z ${dontPythonVerifyImports-} ]]; then steps+=,verify; fi
    _wheelmoor "$steps"
}

preFixupHooks+=(_wheelPatchShebangs _wheelScheduleFinish)
