# shellcheck shell=bash
# shellcheck disable=SC2154 # shell.nix sets the variables.
# Usage: install-local VENV, in the project's folder. Has uv install the user's own packages into the
# shell's venv. uv builds only those that it finds out of date, as under `uv run`.
set -u
venv=$1
# A build requirement that uv fetches, such as numpy, needs the repair. The caller tells of differences.
unset WHEELMOOR_REPAIRING
export WHEELMOOR_QUIET=1 XDG_CONFIG_DIRS=$venv/.wheelmoor

install() {
    "$uv" pip install --quiet --no-deps --no-sources --python="$venv" \
        --requirements=- "$@" <"$venv/.wheelmoor/local.txt"
}

# `uv pip install` records other build settings than `uv sync` does, as for `match-runtime`, and the
# next `uv run` would build again. So a project with a lock gets its packages from a sync.
sync() {
    local options
    mapfile -d '' options <"$venv/.wheelmoor/local-sync-options"
    UV_PROJECT_ENVIRONMENT=$venv "$uv" sync --quiet "${options[@]}" "$@"
}

fail() {
    echo "wheelmoor: uv could not install the project's own packages, for the reason above. The next entry tries again." >&2
    exit 1
}

# The dry run fails if uv can't use the lock, as in the middle of a merge.
if [[ -f $venv/.wheelmoor/local-sync-options ]] && sync --dry-run &>/dev/null; then
    sync || fail
    exit
fi
if install; then exit; fi
# If even `uv pip list` fails, uv refuses the project's settings, as for `required-version` or a typo.
# Then the install is tried again with only wheelmoor's settings.
if ! "$uv" pip list --quiet --python="$venv" &>/dev/null && install --config-file="$venv/.wheelmoor/uv/uv.toml"; then
    exit
fi
fail
