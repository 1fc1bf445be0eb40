# shellcheck shell=bash
# shellcheck disable=SC2154 # stdenv and the derivation set the variables.
# Runs `wheelmoor verify` on the installed package. The options are in docs/checks.md.
# shellcheck source=hooks/common.sh
source @common@

# Appends --path to the caller's `flags` for each site-packages of the runtime closure.
_pythonVerifyClosure() {
    local -a inputs=() propagated
    local -A seen=()
    local index input
    concatTo inputs propagatedBuildInputs pythonPath
    for ((index = 0; index < ${#inputs[@]}; index++)); do
        input=${inputs[index]}
        if [[ -z $input || -n ${seen[$input]-} ]]; then continue; fi
        seen[$input]=1
        if [[ -d $input/@sitePackages@ ]]; then flags+=("--path=$input/@sitePackages@"); fi
        if [[ -f $input/nix-support/propagated-build-inputs ]]; then
            read -r -d '' -a propagated <"$input/nix-support/propagated-build-inputs" || true
            inputs+=("${propagated[@]}")
        fi
    done
}

# Appends --company to the caller's `flags` for each member of a pin that left its imports to us.
_pythonVerifyCompany() {
    local -a members=()
    local file
    concatTo members pythonVerifyCompany
    for file in "${members[@]/%//nix-support/deferred-imports.json}"; do
        if [[ -f $file ]]; then flags+=("--company=$file"); fi
    done
}

pythonVerifyImportsPhase() {
    local prefix
    prefix=$(_wheelmoorPrefix)
    local site=$prefix/@sitePackages@

    local -a modules=() flags=(
        "--site=$site"
        "--prefix=$prefix"
        "--python=@python@"
        "--jobs=${NIX_BUILD_CORES:-1}"
    )
    concatTo modules pythonImportsCheck
    _pythonVerifyClosure
    _pythonVerifyCompany
    _wheelmoorOptions flags --skip-extension pythonVerifySkipExtensions
    _wheelmoorOptions flags --script pythonVerifyScripts
    _wheelmoorOptions flags --relax pythonVerifyRelaxDeps
    _wheelmoorOptions flags --ignore-requirement pythonVerifyIgnoreDeps
    _wheelmoorOptions flags --timeout pythonVerifyTimeout
    _wheelmoorOptions flags --allow-missing wheelRepairAllowMissing autoPatchelfIgnoreMissingDeps
    _wheelmoorOptions flags --optional wheelKnownOptional
    _wheelmoorOptions flags --exclude wheelRepairExclude
    _wheelmoorOptions flags --dlopen wheelRepairDlopen
    if [[ -n ${pythonVerifyExtensions-} ]]; then flags+=(--extensions); fi
    if [[ -n ${pythonVerifyStoreOnly-} ]]; then flags+=(--store-only "--store=$NIX_STORE"); fi
    if [[ -z ${pythonVerifyDeep-1} ]]; then flags+=(--shallow); fi
    if [[ -n ${pinMember-} ]]; then flags+=("--defer=$prefix/nix-support/deferred-imports.json"); fi
    concatTo flags pythonVerifyFlags
    _wheelmoor verify "${modules[@]}" "${flags[@]}"

    # The stock check would import the same modules again, less strictly. stdenv runs this
    # variable in place of the function. Tests rely on the path that the stock check exports.
    # shellcheck disable=SC2034
    pythonImportsCheckPhase="echo 'already done by pythonVerifyImportsPhase'"
    export PYTHONPATH=$site${PYTHONPATH:+:$PYTHONPATH}
}

if [[ -z ${dontPythonVerifyImports-} ]]; then
    # In front, so that it precedes the stock check and the tests however the hooks are listed.
    prependToVar preDistPhases pythonVerifyImportsPhase
fi
