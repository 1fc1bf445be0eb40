# shellcheck shell=bash
# shellcheck disable=SC2154 # check.nix sets the variables.
# The check phase of check.nix. The arguments are each local package's folder and its site-packages.
HOME=$(mktemp -d)
export HOME
unset PYTHONPATH

flags=()
concatTo flags pytestFlags

if (($#)); then echo "wheelmoor: the next lines are about the sandbox's copy of the source, not your files"; fi
while (($#)); do
    "$unshadow" --source="$1" --site="$2" --pytest-root="$PWD/$projectFolder" "${flags[@]/#/--pytest-flag=}"
    shift 2
done
cd "$projectFolder" || exit
runHook preCheck

# Why the project is taken to have tests. Empty if it has none.
signOfTests() {
    if grep -qsE '^\s*testpaths\s*=' pyproject.toml pytest.toml pytest.ini setup.cfg tox.ini; then
        echo "its pytest settings have \`testpaths\`"
    elif grep -rqE --include='test_*.py' --include='*_test.py' '^\s*(async )?def test' .; then
        echo "it has files with tests"
    elif [[ -n $hadTestsWhenPinned ]]; then
        echo "it had a folder of tests when it was pinned"
    fi
}

noTestsCollected=5
status=0
"$interpreter" -m pytest "${flags[@]}" || status=$?
if ((status == noTestsCollected)); then
    sign=$(signOfTests)
    if [[ -n $sign && -z ${allowNoTests-} ]]; then
        echo "wheelmoor: pytest ran no tests, but $sign."
        echo "A flake sees only the files that git tracks, so \`git add\` the tests. If the project has"
        echo "none to run here, use \`project.check.overrideAttrs { allowNoTests = true; }\`."
        exit 1
    fi
    echo "wheelmoor: the project has no tests that git tracks, so only its imports were checked."
elif ((status)); then
    exit "$status"
fi
runHook postCheck
