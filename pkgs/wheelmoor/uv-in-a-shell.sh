# shellcheck shell=bash
# shellcheck disable=SC2154 # uv.nix sets the variables, under names that no user has exported.
# A project's shell has settings for uv. This gives them only to the commands that they are meant for.

# Usage: isOfTheShell FOLDER. Succeeds if FOLDER lies in the shell's project, and not in another
# project that is nested in it.
isOfTheShell() {
    local folder=$1 nearest='' workspace
    # The loop goes up by appending `/..`, so that it visits the parent folders as the file system
    # has them.
    until [[ $folder -ef $WHEELMOOR_SHELL_PROJECT ]]; do
        if [[ ! -d $folder/.. || $folder -ef $folder/.. ]]; then return 1; fi
        if [[ -z $nearest && -f $folder/pyproject.toml ]]; then nearest=$folder; fi
        folder+=/..
    done
    if [[ -z $nearest || $nearest -ef $WHEELMOOR_SHELL_WORKSPACE ]]; then return 0; fi
    # Only uv knows whether that is a workspace member. If it can't tell, the user's command will say why.
    workspace=$("$wheelmoorRealUv" workspace dir --project "$nearest" 2>/dev/null) || return 0
    [[ $workspace -ef $WHEELMOOR_SHELL_WORKSPACE ]]
}

# Usage: settingsFor ARGUMENT..., with uv's arguments. It sets or unsets the shell's variables for
# that command.
settingsFor() {
    local state=$WHEELMOOR_SHELL_STATE command='' option value isForShellVenv=1
    local folder=${UV_WORKING_DIR:-.} project=${UV_PROJECT:-.} python=${UV_PYTHON-}
    while (($#)); do
        option=$1 value=
        shift
        case $option in
        --) break ;;
        --*=*) value=${option#*=} option=${option%%=*} ;;
        -p?*) value=${option#-p} option=-p ;;
        -*) if [[ $wheelmoorOptionsWithValue == *" $option "* ]] && (($#)); then value=$1 && shift; fi ;;
        *) if [[ $command == run ]]; then break; else command=${command:-$option}; fi ;;
        esac
        case $option in
        --directory) folder=$value ;;
        --project) project=$value ;;
        -p | --python) python=$value ;;
        --isolated) isForShellVenv= ;;
        --quiet | -q* | -[!-]q*) export WHEELMOOR_QUIET=1 ;; # No line on how the venv differs from the pin.
        esac
    done

    # Another run of the shell's uv may have started this one, so the entry that it added is removed
    # first.
    if [[ ${XDG_CONFIG_DIRS-} == "$state":* ]]; then XDG_CONFIG_DIRS=${XDG_CONFIG_DIRS#"$state":}; fi

    [[ $folder == /* ]] || folder=$PWD/$folder
    [[ $project == /* ]] || project=$folder/$project
    if ! isOfTheShell "$project"; then
        unset UV_NO_SYNC UV_PROJECT_ENVIRONMENT UV_PYTHON
        return
    fi

    # The pinned build tools are for the shell's venv and its Python. Elsewhere uv fetches its own.
    local venv=${state%/*}
    if [[ -z $python && -f $venv/../../.python-version ]]; then read -r python <"$venv/../../.python-version"; fi
    [[ -z $python || -d $venv/lib/python${python%$'\r'} || $python == "$venv"* ]] || isForShellVenv=
    case $command in
    pip) [[ ${VIRTUAL_ENV-} -ef $venv ]] || isForShellVenv= ;;
    build | tool) isForShellVenv= ;;
    esac
    if [[ -n $isForShellVenv ]]; then
        if settingsAreOld "$state"; then "$wheelmoorHook" settings "$state" >&2; fi
        export XDG_CONFIG_DIRS=$state:${XDG_CONFIG_DIRS:-/etc/xdg}
    fi
}
