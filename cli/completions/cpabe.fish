# Completion for cpabe and its classic commands. The program itself says what may come next.

function __cpabe_complete
    set -l word (commandline -ct)
    set -l answer (cpabe __complete (commandline -opc) "$word" 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=' "$word")
    set -l value (string replace -r -- '^--[^=]*=' '' "$word")
    switch "$answer[1]"
        case files
            set answer (__fish_complete_path "$value")
        case directories
            set answer (__fish_complete_directories "$value")
        case '*'
            set -e answer[1]
    end
    for line in $answer
        printf '%s%s\n' "$option" $line
    end
end

for program in cpabe cpabe-setup cpabe-keygen cpabe-enc cpabe-dec
    complete -c $program -e
    complete -c $program -f -a '(__cpabe_complete)'
end
