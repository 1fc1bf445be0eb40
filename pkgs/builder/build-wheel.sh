# shellcheck shell=bash
# shellcheck disable=SC2154 # source.nix sets the variables.
# The build phase of source.nix.
runHook preBuild
HOME=$(mktemp -d)
export HOME MAX_JOBS=${MAX_JOBS:-$NIX_BUILD_CORES}

# nixpkgs' Python compiles extensions with -g. Debugging information names the compiler's headers,
# which would keep all of the compiler in the closure. The compiler's wrapper puts these flags last.
export NIX_CFLAGS_COMPILE="-g0 ${NIX_CFLAGS_COMPILE-}"

# Back ends ask git for a checkout's version, and for the files that belong to it.
if [[ -n $isCheckout && ! -e PKG-INFO ]]; then
    git init --quiet --initial-branch=main
    git add --all --force
    GIT_AUTHOR_DATE="@$SOURCE_DATE_EPOCH +0000" GIT_COMMITTER_DATE="@$SOURCE_DATE_EPOCH +0000" \
        git -c user.name=Nix -c user.email= commit --quiet --allow-empty --message="$version"
    git tag "v$version"
fi
# No tag can say every version.
export SETUPTOOLS_SCM_PRETEND_VERSION=$version PDM_BUILD_SCM_VERSION=$version

advice() {
    local log=$NIX_BUILD_TOP/build.log
    if [[ ! -e $subdirectory/pyproject.toml && ! -e $subdirectory/setup.py ]]; then
        echo "It has no pyproject.toml or setup.py. In a flake, \`git add\` the project's files."
    elif grep -qiE '\b(cargo|rustc|rust compiler|maturin)\b' "$log"; then
        echo "It needs Rust, which wheelmoor does not build."
    elif grep -qiE 'name resolution|resolve host|getaddrinfo|network is unreachable|urlopen error|git command failed.*clone' "$log"; then
        echo "Its build wants the network, which Nix's sandbox does not have."
    elif grep -qE 'No module named|is not installed' "$log"; then
        echo "If it does not declare all that its build imports, add this to pyproject.toml and pin again:"
        echo "  [tool.uv.extra-build-dependencies]"
        echo "  $project = [\"NAME\"]"
    else
        echo "If it lacks a header, a library or a program, give buildPinnedEnv the package that has it:"
        echo "  libraries.$project = [ pkgs.NAME ];"
    fi
    echo "You can also pin a version that has a wheel for this Python, take it from nixpkgs with"
    echo "\`wheelmoor pin --without $project\`, or build the project with uv2nix."
}

if ! uv build --wheel --no-build-isolation --force-pep517 --no-sources --no-config --offline \
    --python="$interpreter" --out-dir="$NIX_BUILD_TOP/built" "./$subdirectory" 2>&1 |
    tee "$NIX_BUILD_TOP/build.log"; then
    echo "wheelmoor: $project $version could not be built from its source."
    advice
    exit 1
fi
runHook postBuild
