# shellcheck shell=bash
# shellcheck disable=SC2154 # uv.nix sets the variables, under names that no user has exported.
# Prepares the environment for the real uv.
export UV_PYTHON_SEARCH_PATH=${UV_PYTHON_SEARCH_PATH-$wheelmoorPythons}
export UV_PYTHON_DOWNLOADS=${UV_PYTHON_DOWNLOADS-never}
export UV_PYTHON_PREFERENCE=${UV_PYTHON_PREFERENCE-only-system}
# The compilers are added because NixOS has none on PATH, and a package with no wheel may need one.
# The Pythons are added because tox looks for them on PATH.
export PATH=${PATH:+$PATH:}$wheelmoorCompilers:$wheelmoorPythons

if [[ -n $wheelmoorPreload ]]; then export LD_PRELOAD=$wheelmoorPreload${LD_PRELOAD:+:$LD_PRELOAD}; fi
