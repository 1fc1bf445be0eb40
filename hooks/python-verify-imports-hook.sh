# shellcheck shell=bash
# shellcheck disable=SC2154 # stdenv and the derivation set the variables.
# Verifies the installed package. The options are in docs/checks.md.
# shellcheck source=hooks/common.sh
source @common@

_wheelmoorAttributes+=(propagatedBuildInputs pythonImportsCheck pythonPath)
_wheelmoorValues+=(python=@python@ sitePackages=@sitePackages@)

pythonVerifyImportsPhase() {
    # For a pinned wheel, wheel-install-hook.sh has verified it already.
    if [[ -z ${_wheelInstallRunsAllSteps-} ]]; then _wheelmoor verify; fi

    # nixpkgs' own check would import the same modules again, less strictly. stdenv runs this variable
    # in place of that function. Tests rely on the PYTHONPATH that it exports, so that is set here.
    # shellcheck disable=SC2034
    pythonImportsCheckPhase="echo 'already done by pythonVerifyImportsPhase'"
    PYTHONPATH=$(_wheelmoorPrefix)/@sitePackages@${PYTHONPATH:+:$PYTHONPATH}
    export PYTHONPATH
}

if [[ -z ${dontPythonVerifyImports-} ]]; then
    # The phase goes first, so that it precedes nixpkgs' check and the tests in any order of hooks.
    prependToVar preDistPhases pythonVerifyImportsPhase
fi
