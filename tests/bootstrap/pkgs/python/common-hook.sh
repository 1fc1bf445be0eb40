# What every buildPythonPackage does: wrap programs, drop stray tests, look for conflicts, import.
# shellcheck shell=bash disable=SC2154
wrapPythonPrograms() {
    [[ -z ${dontWrapPythonPrograms-} ]] || return 0
    local program input line sites="" bins=""
    runtimeClosure=() # findInputs fills it by name.
    findInputs runtimeClosure "$out"
    for input in "${runtimeClosure[@]}"; do
        sites+="'$input/@sitePackages@',"
        [[ ! -d $input/bin ]] || bins+=$input/bin:
    done
    # Of makeWrapper's options, only `--set-default VARIABLE VALUE` is imitated.
    local -a options=()
    local defaults=""
    concatTo options makeWrapperArgs
    for ((line = 0; line < ${#options[@]}; line += 3)); do
        [[ ${options[line]} == --set-default ]]
        defaults+="${options[line + 1]}=\${${options[line + 1]}-${options[line + 2]}} "
    done
    for program in "$out"/bin/*; do
        [[ -f $program && -x $program && $(head -n 1 "$program" | tr -d '\0') == '#!'*python* ]] ||
            continue
        local hidden=$out/bin/.${program##*/}-wrapped
        # After any `from __future__`, which must come first.
        line=$(awk '/^from __future__ /{ last = NR } END { print last ? last : 1 }' "$program")
        sed -e "${line}aimport site, sys; sys.argv[0] = '$program'; list(map(site.addsitedir, [$sites]))" \
            -e '1s|.*|#!@interpreter@|' "$program" >"$hidden"
        # shellcheck disable=SC2016
        printf '#!%s\nPATH=%s$PATH PYTHONNOUSERSITE=true %sexec %s "$@"\n' \
            "$SHELL" "$bins" "$defaults" "$hidden" >"$program"
        chmod +x "$hidden"
    done
}

pythonRemoveTestsDir() { rm -rf "$out"/@sitePackages@/{test,tests}; }

pythonCatchConflictsPhase() {
    local input twice
    conflictClosure=()
    findInputs conflictClosure "$out"
    twice=$(for input in "${conflictClosure[@]}"; do
        printf '%s\n' "$input"/@sitePackages@/*.dist-info
    done | sed '/^$/d; s|.*/||; s|-.*||' | sort | uniq -d)
    [[ -z $twice ]] || { echo "Found duplicated packages in closure: $twice" >&2 && return 1; }
}

pythonImportsCheckPhase() {
    [[ -n ${pythonImportsCheck[*]-} ]] || return 0
    export PYTHONPATH=$out/@sitePackages@:$PYTHONPATH
    # shellcheck disable=SC2048,SC2086
    (cd "$out" && @interpreter@ -c 'import sys; list(map(__import__, sys.argv[1:]))' ${pythonImportsCheck[*]})
}

postFixupHooks+=(pythonRemoveTestsDir)
appendToVar preDistPhases pythonCatchConflictsPhase
[[ -n ${dontUsePythonImportsCheck-} ]] || appendToVar preDistPhases pythonImportsCheckPhase
