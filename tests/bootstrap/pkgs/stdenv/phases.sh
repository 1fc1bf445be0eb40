# The standard phases, in nixpkgs' order.
# shellcheck shell=bash disable=SC2154
unpackPhase() {
    runHook preUnpack
    if [[ -d $src ]]; then
        cp -r --preserve=mode,timestamps "$src" "$(stripHash "$src")"
    elif [[ $src == *.zip ]]; then
        unzip -q "$src"
    else
        tar -xf "$src"
    fi
    local directories=(*/)
    sourceRoot=${sourceRoot:-${directories[0]}}
    chmod -R u+w "$sourceRoot"
    runHook postUnpack
}

patchPhase() {
    runHook prePatch
    local file files=() flags=()
    concatTo files patches
    concatTo flags patchFlags
    for file in "${files[@]}"; do patch "${flags[@]:--p1}" <"$file"; done
    runHook postPatch
}

configurePhase() {
    runHook preConfigure
    runHook postConfigure
}

buildPhase() {
    runHook preBuild
    runHook postBuild
}

checkPhase() { :; }

installPhase() {
    runHook preInstall
    runHook postInstall
}

installCheckPhase() { :; }

fixupPhase() {
    local output
    for output in $(getAllOutputNames); do
        if [[ -e ${!output} ]]; then chmod -R u+w "${!output}"; fi
    done
    runHook preFixup
    for output in $(getAllOutputNames); do
        if [[ -e ${!output} ]]; then prefix=${!output} runHook fixupOutput; fi
    done
    if [[ -n ${propagatedBuildInputs[*]-} ]]; then
        mkdir -p "${!outputDev}/nix-support"
        printf '%s ' "${propagatedBuildInputs[@]}" >"${!outputDev}/nix-support/propagated-build-inputs"
    fi
    runHook postFixup
}

runPhase() {
    local phase=$1 switch=${1%Phase}
    case $phase in
    unpackPhase | patchPhase | configurePhase | buildPhase | installPhase | fixupPhase)
        switch=dont${switch^}
        [[ -z ${!switch-} ]] || return 0
        ;;
    checkPhase | installCheckPhase)
        switch=do${switch^}
        [[ -n ${!switch-} ]] || return 0
        ;;
    esac
    echo "Running phase: $phase"
    eval "${!phase:-$phase}"
    if [[ $phase == unpackPhase ]]; then cd "${sourceRoot:-.}" || exit; fi
}

genericBuild() {
    if [[ -n ${buildCommand-} ]]; then
        eval "$buildCommand"
        return
    fi
    local curPhase
    # shellcheck disable=SC2048
    for curPhase in ${prePhases[*]-} unpackPhase patchPhase ${preConfigurePhases[*]-} \
        configurePhase ${preBuildPhases[*]-} buildPhase checkPhase ${preInstallPhases[*]-} \
        installPhase ${preFixupPhases[*]-} fixupPhase installCheckPhase ${preDistPhases[*]-} \
        ${postPhases[*]-}; do
        runPhase "$curPhase"
    done
}
