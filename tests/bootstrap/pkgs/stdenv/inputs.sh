# Finds the inputs and what they propagate, sources their setup hooks and runs the env hooks.
# shellcheck shell=bash disable=SC1090,SC1091,SC2034,SC2154
pkgsBuildHost=() pkgsHostTarget=() envBuildHostHooks=() envHostTargetHooks=()
declare -A seenInputs=()

findInputs() {
    local list=$1 input
    for input in "${@:2}"; do
        [[ -z ${seenInputs[$list$input]-} ]] || continue
        seenInputs[$list$input]=1
        eval "$list"'+=("$input")'
        if [[ -f $input/nix-support/propagated-build-inputs ]]; then
            # shellcheck disable=SC2046
            findInputs "$list" $(<"$input/nix-support/propagated-build-inputs")
        fi
    done
}

addEnvHooks() {
    case $1 in
    -1) envBuildHostHooks+=("${@:2}") ;;
    0) envHostTargetHooks+=("${@:2}") ;;
    esac
}

activate() {
    local hostOffset=$1 targetOffset=$(($1 + 1)) input
    for input in "${@:2}"; do
        if [[ -z ${strictDeps-} || $hostOffset == -1 ]]; then addToSearchPath inputPath "$input/bin"; fi
        if [[ $hostOffset == 0 ]]; then addToSearchPath HOST_PATH "$input/bin"; fi
        if [[ -f $input ]]; then source "$input"; fi
        if [[ -f $input/nix-support/setup-hook ]]; then source "$input/nix-support/setup-hook"; fi
    done
}

runEnvHooks() {
    local input inputs=("${@:2}")
    [[ -n ${strictDeps-} ]] || inputs=("${pkgsBuildHost[@]}" "${pkgsHostTarget[@]}")
    for input in "${inputs[@]}"; do runHook "$1" "$input"; done
}

outputBin=out outputDev=out outputLib=out prefix=${out-}
for key in $(getAllOutputNames); do
    case $key in bin | dev | lib) declare "output${key^}=$key" ;; esac
done
export SOURCE_DATE_EPOCH=315532800 TZ=UTC
[[ ${NIX_NO_SELF_RPATH-} == 1 ]] || export NIX_LDFLAGS="-L${out-}/lib ${NIX_LDFLAGS-}"
if [[ ${IN_NIX_SHELL-} != impure ]]; then
    export SSL_CERT_FILE=${SSL_CERT_FILE:-/no-cert-file.crt}
    export NIX_SSL_CERT_FILE=${NIX_SSL_CERT_FILE:-/no-cert-file.crt}
fi

# shellcheck disable=SC2048,SC2086
findInputs pkgsBuildHost ${nativeBuildInputs[*]-} $defaultNativeBuildInputs
# shellcheck disable=SC2048,SC2086
findInputs pkgsHostTarget ${buildInputs[*]-} ${propagatedBuildInputs[*]-}
activate -1 "${pkgsBuildHost[@]}"
preFixupHooks+=(moveToShare)
fixupOutputHooks+=(shrinkRpaths auditOutput compressManPages moveFolders patchOutputShebangs stripBinaries)
postFixupHooks+=(refuseBrokenLinks)
activate 0 "${pkgsHostTarget[@]}"
runEnvHooks envBuildHostHook "${pkgsBuildHost[@]}"
runEnvHooks envHostTargetHook "${pkgsHostTarget[@]}"
HOST_PATH=${HOST_PATH:+$HOST_PATH:}$PATH
PATH=${inputPath:+$inputPath:}$PATH
unset inputPath key
runHook postHook
pkg=overwritten # nixpkgs uses this name for its own loops.

[[ $callerOptions == *e* ]] || set +e
set +u
