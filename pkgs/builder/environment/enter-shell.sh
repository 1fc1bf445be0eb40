# shellcheck shell=bash
# shellcheck disable=SC2154 # shell.nix sets the variables.
# Runs as a project's shell is entered. It brings the project's venv up to date, and prints its path.
#
# The venv holds only the project's own packages, as editable, and leads to the store for the rest.
# The arguments are each such package's folder, its version and the environment that builds it.
set -euo pipefail

isProject() {
    if [[ -n $pin ]]; then
        [[ -f $1/$pin && $(sha256sum <"$1/$pin") == "$pinHash "* ]]
    else
        [[ -n ${2-} && (-f $1/$2/pyproject.toml || -f $1/$2/setup.py) ]]
    fi
}

# Nix knows only the store's copy of the project, so the working one is looked for from here upwards.
root=$(realpath -m "${WHEELMOOR_PROJECT:-.}")
until [[ -z $root ]] || isProject "$root" "${1-}"; do root=${root%/*}; done
if [[ -n $root ]] && (($#)); then
    echo "wheelmoor: this shell runs the code in $root" >&2
elif (($#)); then
    echo "wheelmoor: this is not the project's folder, so its own packages are not in this shell." >&2
    echo "Enter the shell from there, or set WHEELMOOR_PROJECT to that folder." >&2
    set --
fi

if [[ -n $root && -w $root && $root != "$store"/* ]]; then
    state=$root/$stateFolder
else
    state=${XDG_CACHE_HOME:-$HOME/.cache}/wheelmoor/$(sha256sum <<<"$root $environment" | cut -c-32)
fi
venv=$state/$venvName

# What a file in the venv says, or nothing.
noted() { if [[ -f $venv/$1 ]]; then echo "$(<"$venv/$1")"; fi; }

makeVenv() {
    rm -rf "$venv"
    mkdir -p "$state"
    echo '*' >"$state/.gitignore"
    uv venv --quiet --no-config --no-project --python="$interpreter" "$venv"
    echo "$interpreter $root $*" >"$venv/made-for"
}

# As python/wheelmoor/tools/venv/roots.py does. Entering the shell does not wait for wheelmoor's Python.
keepFromGarbageCollection() {
    local roots=${NIX_STATE_DIR:-${store%/*}/var/nix}/gcroots
    if [[ -w $roots ]]; then # A single-user Nix, whose programs may be anywhere.
        mkdir -p "$roots/auto"
        ln -sfn "$environment" "$venv/environment"
        ln -sfn "$venv/environment" "$roots/auto/$(sha256sum <<<"$venv" | cut -c-32)"
    elif ! nix-store --add-root "$venv/environment" --realise "$environment" >/dev/null; then
        echo "wheelmoor: Nix's garbage collection may break $venv until you enter the shell again." >&2
    fi
}

linkEnvironment() {
    find "$venv" -type l -lname "$store/*" ! -path "$venv/bin/python*" -delete
    # Packages look for their programs and data below sys.prefix. Each folder is a real one: through
    # a link to a folder, an installer would write into the store.
    local path
    for path in "$environment"/{bin,lib}/* "$environment"/{etc,share}; do
        local link=$venv/${path#"$environment"/}
        if [[ -e $path && ! $link =~ /(bin|lib)/(python|pip)[0-9.t]*$ ]]; then
            cp -rsLT --no-clobber --no-preserve=mode "$(realpath "$path")" "$link" 2>/dev/null || true
        fi
    done
    # The pinned packages come first, so that a stray `uv sync` can't hide them.
    printf 'import os, site, sys; os.path.exists(sys.prefix + "/pyvenv.cfg") and %s not in sys.path and %s\n' \
        "'$environment/$sitePackages'" \
        "(sys.path.insert(-1, '$environment/$sitePackages'), site.addsitedir('$environment/$sitePackages'))" \
        >"$venv/$sitePackages/00-wheelmoor.pth"
    keepFromGarbageCollection
    echo "${BASH_SOURCE[0]} $environment $venv" >"$venv/linked-to"
}

isInstalled() {
    [[ -e $2 && ! $1/pyproject.toml -nt $2 && ! $1/setup.py -nt $2 && ! $1/setup.cfg -nt $2 ]]
}

[[ $(noted made-for) == "$interpreter $root $*" ]] || makeVenv "$@" >&2
[[ $(noted linked-to) == "${BASH_SOURCE[0]} $environment $venv" ]] || linkEnvironment
while (($#)); do
    stamp=$venv/installed-$#
    if isInstalled "$root/$1" "$stamp"; then
        :
    elif PYTHONPATH=$3/$sitePackages PATH=$PATH:$3/bin SETUPTOOLS_SCM_PRETEND_VERSION=$2 PDM_BUILD_SCM_VERSION=$2 \
        uv pip install --quiet --no-deps --no-build-isolation --no-sources --no-config --offline --no-cache \
        --reinstall --python="$venv" --editable "$root/$1" >&2; then
        touch "$stamp"
    else
        echo "wheelmoor: $root/$1 could not be installed (see above). Fix it, and enter the shell again." >&2
    fi
    shift 3
done
echo "$venv"
