# shellcheck shell=bash
# shellcheck disable=SC2154 # source.nix sets the variables.
# The build phase of source.nix.
runHook preBuild
HOME=$(mktemp -d)
export HOME MAX_JOBS=${MAX_JOBS:-$NIX_BUILD_CORES}

# A venv has neither python3-config nor python3.pc. Builds expect them from the venv's base Python.
addToSearchPath PATH "$basePython/bin"
addToSearchPath PKG_CONFIG_PATH "$basePython/lib/pkgconfig"

# nixpkgs' Python compiles extensions with -g. Debugging information names the compiler's headers,
# which would keep all of the compiler in the closure. The compiler's wrapper puts these flags last.
export NIX_CFLAGS_COMPILE="-g0 ${NIX_CFLAGS_COMPILE-}"

# Back ends such as setuptools-scm ask git for a checkout's version and for its files. Nix gives a
# source without .git, so this makes a repository with one tagged commit.
if [[ $kind != sdist && ! -e PKG-INFO ]]; then
    git init --quiet --template= --initial-branch=main
    git add --all --force
    GIT_AUTHOR_DATE="@$SOURCE_DATE_EPOCH +0000" GIT_COMMITTER_DATE="@$SOURCE_DATE_EPOCH +0000" \
        git -c user.name=Nix -c user.email= commit --quiet --allow-empty --message="$version"
    git tag "v$version"
fi
# A version such as 1.0.dev3+g1a2b3c4 can't be read back from a tag, so the back ends are told it too.
export SETUPTOOLS_SCM_PRETEND_VERSION=$version PDM_BUILD_SCM_VERSION=$version
# setuptools-scm also writes the commit into its version file. Only such a version says which it was.
if [[ $version =~ \+(g[0-9a-f]{7,})(\.|$) ]]; then
    export SETUPTOOLS_SCM_PRETEND_METADATA="{node=\"${BASH_REMATCH[1]}\"}"
fi

# Without isolation, uv skips this step. If the back end is broken, the build says so, with advice.
(cd "./$subdirectory" && "$askBackend/bin/ask-backend" "$interpreter") &>/dev/null || true

if ! uv build --wheel --no-build-isolation --force-pep517 --no-sources --no-config --offline \
    --python="$interpreter" --out-dir="$NIX_BUILD_TOP/built" "./$subdirectory" 2>&1 |
    tee "$NIX_BUILD_TOP/build.log"; then
    echo "wheelmoor: $project $version could not be built from its source."
    if [[ -e $subdirectory/pyproject.toml || -e $subdirectory/setup.py ]]; then
        "$hookPrograms/wheelmoor-source-advice" "$project" "$kind" "$NIX_BUILD_TOP/build.log"
    else
        echo "It has no pyproject.toml or setup.py. In a flake, \`git add\` the project's files."
    fi
    exit 1
fi
"$hookPrograms/wheelmoor-script-lines" restore "$usualPrograms" "$NIX_BUILD_TOP"/built/*.whl
if [[ -d .git && $kind != sdist && -n $(git ls-files ':(attr:filter=lfs)') ]]; then
    "$hookPrograms/wheelmoor-lfs" "$project" "$kind" "$NIX_BUILD_TOP"/built/*.whl
fi
runHook postBuild
