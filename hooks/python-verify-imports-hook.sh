# shellcheck shell=bash
# shellcheck disable=SC2154 # stdenv and the derivation set the variables.
# Verifies the installed package. The options are in docs/checks.md.
# shellcheck source=hooks/common.sh
source @common@

_wheelmoorAttributes+=(propagatedBuildInputs pythonImportsCheck pythonPath)
_wheelmoorValues+=(python=@python@ sitePackages=@sitePackages@)

pythonVerifyImportsPhase() {
    if [[ -z ${_wheelFinishes-} ]]; then _wheelmoor verify; fi

    # The stock check would import the same modules again, less strictly. stdenv runs this
    # variable in place of the function. Tests rely on the path that the stock check exports.
    # shellcheck disable=SC2034
    pythonImportsCheckPhase="echo 'already done by pythonVerifyImportsPhase'"
    PYTHONPATH=$(_wheelmoorPrefix)/@sitePackages@${PYTHONPATH:+:$PYTHONPATH}
    export PYTHONPATH
}

if [[ -z ${dontPythonVerifyImports-} ]]; then
    # In front, so that it precedes the stock check and the tests however the hooks are listed.
    prependToVar preDistPhases pythonVerifyImportsPhase
fi
