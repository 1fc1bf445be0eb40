# shellcheck shell=bash
# shellcheck disable=SC2154 # uv.nix sets the variables, under names that no user has exported.
# Prepares the environment for the real uv.
export UV_PYTHON_SEARCH_PATH=${UV_PYTHON_SEARCH_PATH-$wheelmoorPythons}
export UV_PYTHON_DOWNLOADS=${UV_PYTHON_DOWNLOADS-never}
export UV_PYTHON_PREFERENCE=${UV_PYTHON_PREFERENCE-only-system}
# NixOS has no compiler on PATH, and a package with no wheel may need one.
export PATH=${PATH:+$PATH:}$wheelmoorCompilers

isInProject() {
    local folder=$PWD
    until [[ -z $folder || $folder -ef $WHEELMOOR_SHELL_PROJECT ]]; do folder=${folder%/*}; done
    [[ -n $folder ]]
}

# A project's shell has settings for uv, which other projects are not to get.
if [[ -n ${WHEELMOOR_SHELL_PROJECT-} ]]; then
    if isInProject; then
        if settingsAreOld "$WHEELMOOR_SHELL_STATE"; then "$wheelmoorHook" settings "$WHEELMOOR_SHELL_STATE" >&2; fi
        export XDG_CONFIG_DIRS=$WHEELMOOR_SHELL_STATE:${XDG_CONFIG_DIRS:-/etc/xdg}
    else
        unset UV_NO_SYNC UV_PROJECT_ENVIRONMENT UV_PYTHON
    fi
fi

if [[ -n $wheelmoorPreload ]]; then export LD_PRELOAD=$wheelmoorPreload${LD_PRELOAD:+:$LD_PRELOAD}; fi
