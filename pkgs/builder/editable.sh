# shellcheck shell=bash
# shellcheck disable=SC2154 # working.nix sets the variables.
# Installs a project's local members as editable, as uv would, and prints the prefix that has them.
# The arguments are each member's folder, its version and the environment that builds it.
set -euo pipefail

isProject() {
    if [[ -n $pin ]]; then
        [[ -f $1/$pin && $(sha256sum <"$1/$pin") == "$pinHash "* ]]
    else
        [[ -f $1/$2/pyproject.toml || -f $1/$2/setup.py ]]
    fi
}

# Nix knows only the store's copy of the project, so the working one is looked for from here upwards.
root=$(realpath -m "${WHEELMOOR_PROJECT:-.}")
until isProject "$root" "$1"; do
    if [[ $root == / ]]; then
        echo "wheelmoor: this is not the project's folder, so its own packages are not in this shell." >&2
        echo "Enter the shell from there, or set WHEELMOOR_PROJECT to that folder." >&2
        exit 1
    fi
    root=$(dirname "$root")
done

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wheelmoor/editable/$(sha256sum <<<"$root $python $*" | cut -c-32)
while (($#)); do
    # uv builds it again only when its pyproject.toml or setup.py has changed.
    PYTHONPATH=$3/$sitePackages PATH=$PATH:$3/bin SETUPTOOLS_SCM_PRETEND_VERSION=$2 PDM_BUILD_SCM_VERSION=$2 \
        uv pip install --quiet --no-deps --no-build-isolation --no-sources --no-config --offline \
        --python="$python" --prefix="$prefix" --cache-dir="$prefix/cache" --editable "$root/$1" >&2 ||
        echo "wheelmoor: $root/$1 could not be installed (see above). Fix it, and enter the shell again." >&2
    shift 3
done
echo "$prefix"
