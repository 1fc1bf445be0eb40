# shellcheck shell=bash
# Repairs and audits the ELF files of every output, as the last step of fixup. See docs/repair.md.
# shellcheck source=hooks/common.sh
source @common@

_wheelRepairAddInput() {
    _wheelRepairInputs+=("$1/lib")
}

# Repairs and audits the given paths. A package may call it before fixup, to run a prebuilt tool.
wheelRepair() {
    local word enabled="@enabled@"
    if [[ -z $enabled ]]; then return 0; fi
    local -a inputs=() words=() appended=() parts=()
    local -a repair=("--trust=${NIX_STORE:-/nix/store}" "--trust=@driverLink@/lib")
    repair+=("--patchelf=@patchelf@" "--driver-dir=@driverLink@/lib" "--jobs=${NIX_BUILD_CORES:-1}")

    local support=${NIX_BINTOOLS:-@bintools@}/nix-support
    if [[ -f $support/dynamic-linker ]]; then
        repair+=("--interpreter=$(<"$support/dynamic-linker")")
    fi
    if [[ -f $support/orig-libc ]]; then repair+=("--libc=$(<"$support/orig-libc")/lib"); fi

    _wheelmoorOptions repair --allow-missing wheelRepairAllowMissing autoPatchelfIgnoreMissingDeps
    _wheelmoorOptions repair --optional wheelKnownOptional
    _wheelmoorOptions repair --keep-execstack wheelRepairKeepExecStack
    _wheelmoorOptions repair --exclude wheelRepairExclude
    _wheelmoorOptions repair --dlopen wheelRepairDlopen
    _wheelmoorOptions repair --force-edit wheelRepairForceEdit

    _wheelmoorOptions repair --lib wheelRepairLibs
    concatTo inputs _wheelRepairInputs autoPatchelfLibs extraAutoPatchelfLibs wheelRepairFallbackLibs
    for word in "${inputs[@]}"; do
        if [[ -d $word ]]; then repair+=("--lib=$word"); fi
    done

    concatTo words runtimeDependencies
    words=("${words[@]/%//lib}")
    concatTo words wheelRepairAppendRpaths appendRunpaths
    for word in "${words[@]}"; do
        IFS=: read -ra parts <<<"$word" # As lib.makeLibraryPath joins them.
        appended+=("${parts[@]}")
    done
    for word in "${appended[@]}"; do
        repair+=("--append-rpath=$word" "--trust=$word")
    done

    if [[ -n ${wheelRepairUsePatchelf:-} ]]; then repair+=(--use-patchelf); fi
    concatTo repair wheelRepairFlags

    _wheelmoor repair "${repair[@]}" --audit -- "$@"
}

_wheelRepairOutputs() {
    local output path
    local -a paths=()
    for output in $(getAllOutputNames); do
        if [[ $output != debug && -e ${!output} && ! -L ${!output} ]]; then paths+=("${!output}"); fi
    done
    if [[ -z ${dontWheelRepair:-}${dontAutoPatchelf:-} ]] && ((${#paths[@]})); then
        wheelRepair "${paths[@]}"
    fi
    if [[ -n ${_wheelRepairAuditsTmpdir:-} ]] && declare -F auditTmpdir >/dev/null; then
        for path in "${paths[@]}"; do auditTmpdir "$path"; done
    fi
}

# Makes repair the only writer of ELF files.
_wheelRepairTakeOver() {
    if [[ -n ${dontWheelRepair:-} ]]; then return 0; fi
    # strip drops the signature or archive at a file's end, and breaks files that were edited
    # before. Shrinking drops the directories of libraries that are opened at run time.
    # shellcheck disable=SC2034 # stdenv reads them.
    dontStrip=1 dontPatchELF=1
    # stdenv's search for the build directory would fail on entries that repair is about to drop.
    if [[ -z ${noAuditTmpdir:-} ]]; then noAuditTmpdir=1 _wheelRepairAuditsTmpdir=1; fi
    # Some builders add autoPatchelfHook themselves.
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
preFixupHooks+=(_wheelRepairTakeOver)
postFixupHooks+=(_wheelRepairOutputs)
