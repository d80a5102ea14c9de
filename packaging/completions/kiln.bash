# Completes kiln's commands and options in bash, from its own --help.
# shellcheck shell=bash

_kiln() {
    local command=("$1") current=$2 help commands word
    local list='/^Commands/,/^$/ s/^  \([a-z][a-z-]*\).*/\1/p'
    help=$("${command[@]}" --help 2>/dev/null)
    commands=$(sed -n "$list" <<<"$help")
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -n $word ]] && grep -qxF -- "$word" <<<"$commands"; then
            command+=("$word")
            help=$("${command[@]}" --help 2>/dev/null)
            commands=$(sed -n "$list" <<<"$help")
        fi
    done

    # With no reply, bash completes file names.
    local choices=$commands options
    options=$(sed -En '/^Options/,/^$/ s/^  (-.,|   ) (--[a-z0-9-]+( [^ ]+)?).*/\2/p' <<<"$help")
    if [[ $3 == --* && $options == *"$3 "* ]]; then
        choices=
    elif [[ $current == -* ]]; then
        choices=$(cut -d ' ' -f 1 <<<"$options")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -o bashdefault -F _kiln kiln
