# shellcheck shell=bash
# shellcheck disable=SC2154 # shell.nix sets the variables.
# Runs as a project's shell is entered. It brings the project's venv up to date, and prints shell
# code that activates it. If nothing has changed, it starts no Python.
set -euo pipefail
# shellcheck source=pkgs/wheelmoor/settings-are-old.sh
source "$settingsAreOld"

isProject() {
    if [[ -n $pin ]]; then
        [[ -f $1/$pin && $("$coreutils/sha256sum" <"$1/$pin") == "$pinHash "* ]]
    else
        [[ -n $firstLocal && (-f $1/$firstLocal/pyproject.toml || -f $1/$firstLocal/setup.py) ]]
    fi
}

# Nix knows only the store's copy of the project, so the working one is looked for from here upwards.
top=
if cd -P -- "${WHEELMOOR_PROJECT:-.}" 2>/dev/null; then top=$PWD; fi
until [[ -z $top ]] || isProject "$top"; do top=${top%/*}; done
if [[ -n $firstLocal && -n $top ]]; then
    echo "wheelmoor: this shell runs the code in $top" >&2
elif [[ -n $firstLocal ]]; then
    echo "wheelmoor: this is not the project's folder, so its own packages are not in this shell." >&2
    echo "Enter the shell from there, or set WHEELMOOR_PROJECT to that folder." >&2
fi

folder=$top/$projectFolder
folder=${folder%/.}
workspace=$folder
if [[ -n $top && -w $top && $top != "$store"/* ]]; then
    venv=$folder/.wheelmoor/$venvName
    # uv reads a relative path from the workspace that it works on, so no other one gets this venv.
    until [[ -f $workspace/uv.lock || $workspace == "$top" ]]; do workspace=${workspace%/*}; done
    [[ -f $workspace/uv.lock ]] || workspace=$folder
    forUv=${venv#"$workspace"/}
else
    cache=${XDG_CACHE_HOME:-${HOME-}/.cache}
    if [[ -z ${XDG_CACHE_HOME-}${HOME-} ]] || ! "$coreutils/mkdir" -p "$cache" 2>/dev/null; then
        cache=$("$coreutils/mktemp" -d)
        export UV_CACHE_DIR=$cache/uv
        printf 'export UV_CACHE_DIR=%q\n' "$UV_CACHE_DIR"
    fi
    key=$("$coreutils/sha256sum" <<<"$top $description")
    venv=$cache/wheelmoor/${key:0:32}/$venvName
    forUv=$venv
fi
state=$venv/.wheelmoor

activation() {
    printf 'export VIRTUAL_ENV=%q UV_PROJECT_ENVIRONMENT=%q\n' "$venv" "$forUv"
    printf 'export WHEELMOOR_SHELL_PROJECT=%q WHEELMOOR_SHELL_STATE=%q\n' "$top" "$state"
    printf 'export WHEELMOOR_SHELL_WORKSPACE=%q\n' "$workspace"
    # tox-uv, for one, installs a uv into the venv. That one knows nothing of the store, so ours goes first.
    # shellcheck disable=SC2016 # The shell expands it.
    printf 'export PATH=%q:$PATH\n' "$shellUv/bin:$venv/bin"
    # For another version in that file, uv would delete the venv and make a new one.
    if [[ -f $folder/.python-version && $(<"$folder/.python-version") != "$pythonVersion" ]]; then
        printf 'export UV_PYTHON=%q\n' "$pythonVersion"
    fi
}

if [[ -s $staleReport ]]; then pinIs=stale; else pinIs=fresh; fi
lock='' hasLock=''
if [[ -n $top && -z ${UV_NO_SYNC-} ]]; then lock=$workspace/uv.lock; fi
if [[ -f $lock ]]; then hasLock=1; fi
# As in `Entry` of python/wheelmoor/tools/shell/enter.py.
entry=("$description" "$venv" "$top" "$pinIs" "$lock" "$hasLock")

isUpToDate() {
    [[ -f $state/entered && $(<"$state/entered") == "${entry[*]}" && -e $venv/bin/python ]] || return
    [[ ! -f $state/sync-options && ! $lock -nt $state/entered ]] || return
    [[ ! $venv/$sitePackages -nt $state/installed ]] || return
    # After a switch to another branch and back, the pin is the same, but the venv may not be.
    [[ -z $top || -z $pin || ! $top/$pin -nt $state/entered ]]
}

# Runs uv as the user would in the shell, and so with their settings and indexes.
syncWithLock() (
    local options
    mapfile -d '' options <"$state/sync-options" || return
    eval "$(activation)"
    # With no network, uv's usual retries would hold up each entry.
    export UV_HTTP_RETRIES=${UV_HTTP_RETRIES:-1} WHEELMOOR_QUIET=1
    cd "$folder" && uv sync "${options[@]}"
)

isUpToDate || "$hook" enter "${entry[@]}" >&2
if [[ -f $state/sync-options ]]; then
    if syncWithLock >&2; then
        "$coreutils/rm" -f "$state/sync-options"
    else
        echo "wheelmoor: \`uv sync\` failed, so the venv may differ from uv.lock. The next entry tries again." >&2
    fi
fi
# `uv run` keeps the user's own packages up to date, unless it is told not to sync.
isInstalled=1
if [[ -s $state/local.txt && (-n ${UV_NO_SYNC-} || ! -e $state/installed) ]]; then
    if settingsAreOld "$state"; then "$hook" settings "$state" >&2; fi
    (cd "$folder" && "$installLocal" "$venv") >&2 || isInstalled=
fi
if [[ $venv/$sitePackages -nt $state/seen ]]; then
    said=$("$hook" repair "$venv" 2>&1)
fi
if [[ -n $isInstalled && $venv/$sitePackages -nt $state/installed ]]; then : >"$state/installed"; fi
if [[ -z ${said-} && -s $state/differences ]]; then said="wheelmoor: $(<"$state/differences")"; fi
if [[ -n ${said-} ]]; then echo "$said" >&2; fi

activation
