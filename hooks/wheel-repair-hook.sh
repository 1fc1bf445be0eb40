# shellcheck shell=bash
# Repairs and audits the ELF files of every output, as the last step of fixup. See docs/repair.md.
# shellcheck source=hooks/common.sh
source @common@

_wheelmoorAttributes+=(_wheelRepairInputs appendRunpaths autoPatchelfLibs extraAutoPatchelfLibs)
_wheelmoorAttributes+=(runtimeDependencies)
_wheelmoorValues+=(bintools=@bintools@ driver=@driverLink@/lib patchelf=@patchelf@)
_wheelRepairIsLinux=@enabled@

_wheelRepairAddInput() {
    _wheelRepairInputs+=("$1/lib")
}

# Repairs and audits the given paths. A package may call it before fixup, to run a prebuilt tool.
wheelRepair() {
    if [[ -n $_wheelRepairIsLinux ]]; then _wheelmoor repair "$@"; fi
}

_wheelRepairIsOn() {
    [[ -n $_wheelRepairIsLinux && -z ${dontWheelRepair:-}${dontAutoPatchelf:-} ]]
}

_wheelRepairOutputs() {
    local path
    # For a pinned wheel, wheel-install-hook.sh runs these steps.
    if _wheelRepairIsOn && [[ -z ${_wheelInstallRunsAllSteps:-} ]]; then _wheelmoor repair,record; fi
    if [[ -n ${_wheelRepairAuditsTmpdir:-} ]] && declare -F auditTmpdir >/dev/null; then
        for path in $(_wheelmoorOutputs); do auditTmpdir "$path"; done
    fi
}

# Makes repair the only writer of ELF files.
_wheelRepairDisableOtherWriters() {
    if [[ -n ${dontWheelRepair:-} || -z $_wheelRepairIsLinux ]]; then return 0; fi
    # strip drops the signature or archive at a file's end, and breaks files that were edited
    # before. Shrinking drops the directories of libraries that are opened at run time.
    # shellcheck disable=SC2034 # stdenv reads them.
    dontStrip=1 dontPatchELF=1
    # stdenv's auditTmpdir would fail on rpaths that repair is about to drop, so it runs after repair.
    if [[ -z ${noAuditTmpdir:-} ]]; then noAuditTmpdir=1 _wheelRepairAuditsTmpdir=1; fi
    # Some builders add autoPatchelfHook themselves. This turns it off.
    # shellcheck disable=SC2317,SC2329 # It stays in postFixupHooks.
    autoPatchelfPostFixup() { :; }
}

# autoPatchelfHook's functions, for the packages that call them.
if ! declare -F autoPatchelf >/dev/null; then
    addAutoPatchelfSearchPath() {
        local path
        for path; do
            if [[ -f $path ]]; then path=$(dirname -- "$path"); fi
            if [[ -d $path ]]; then extraAutoPatchelfLibs+=("$(realpath -- "$path")"); fi
        done
    }

    autoPatchelf() {
        local path
        local -a paths=() depth=(-maxdepth 0)
        for path; do
            case $path in
            --) ;;
            --no-recurse) depth=(-maxdepth 1 -type f) ;;
            *) mapfile -t -d '' -O "${#paths[@]}" paths < <(find -H "$path" "${depth[@]}" -print0) ;;
            esac
        done
        if ((${#paths[@]})); then wheelRepair "${paths[@]}"; fi
    }
fi

# shellcheck disable=SC2154 # stdenv sets targetOffset.
addEnvHooks "$targetOffset" _wheelRepairAddInput
preFixupHooks+=(_wheelRepairDisableOtherWriters)
postFixupHooks+=(_wheelRepairOutputs)
