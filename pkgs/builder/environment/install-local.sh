# shellcheck shell=bash
# shellcheck disable=SC2154 # shell.nix sets the variables.
# Usage: install-local VENV, in the project's folder. Has uv install the user's own packages into the
# shell's venv. uv builds only those that it finds out of date, as under `uv run`.
set -u
venv=$1
export WHEELMOOR_REPAIRING=1 XDG_CONFIG_DIRS=$venv/.wheelmoor

install() {
    "$uv" pip install --quiet --no-deps --no-sources --python="$venv" \
        --requirements=- "$@" <"$venv/.wheelmoor/local.txt"
}

if install; then exit; fi
# If even `uv pip list` fails, uv refuses the project's settings, as for `required-version` or a typo.
# Then the install is tried again with only wheelmoor's settings.
if ! "$uv" pip list --quiet --python="$venv" &>/dev/null && install --config-file="$venv/.wheelmoor/uv/uv.toml"; then
    exit
fi
echo "wheelmoor: uv could not install the project's own packages, for the reason above. The next entry tries again." >&2
exit 1
