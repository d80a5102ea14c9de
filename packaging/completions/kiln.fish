# Completes kiln's commands and options in fish, from its own --help.

# Prints the help of the command that has been typed so far.
function __kiln_help
    set -l words (commandline -opc)
    set -l command $words[1]
    for word in $words[2..-1]
        if contains -- $word ($command --help 2>/dev/null | __kiln_commands | cut -f 1)
            set -a command $word
        end
    end
    $command --help 2>/dev/null
end

function __kiln_commands
    sed -n '/^Commands/,/^$/ s/^  \([a-z][a-z-]*\) *\(.*\)/\1\t\2/p'
end

function __kiln_options
    sed -En '/^Options/,/^$/ s/^  (-.,|   ) (--[a-z0-9-]+) [^ ]* +/\2\t/p'
end

function __kiln_wants_command
    set -l help (__kiln_help)
    string match -q 'Commands*' -- $help
    and not string match -qr -- '  '(string escape --style=regex -- (commandline -opc)[-1])' \S' \
        (string match -r -- '^ +--.*' $help)
end

complete -c kiln -n __kiln_wants_command -f -a '(__kiln_help | __kiln_commands)'
complete -c kiln -n 'string match -q -- "-*" (commandline -ct)' -a '(__kiln_help | __kiln_options)'
