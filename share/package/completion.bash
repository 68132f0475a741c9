# shellcheck shell=bash
# Completion for every instr command, from its own --help. Where nothing fits, bash offers file names.

# The words that begin the indented lines of the help: options, with a word for each choice, and topics or views.
_instr_words() {
    "$1" --help 2>/dev/null | awk '/^  [a-z-]/ {
        for (i = 1; i <= NF; i++) {
            word = $i
            more = sub(/,$/, "", word)
            if (split(word, sides, "=") > 1 && sides[2] ~ /\|/)
                for (n = split(sides[2], choices, "|"); n; n--) print sides[1] "=" choices[n]
            else
                print sides[1] (word ~ /=/ ? "=" : "")
            if (!more) break
        }
    }'
}

_instr() {
    # Bash breaks words at "=", so the option is read from the line itself.
    local line=${COMP_LINE:0:COMP_POINT} name=${1##*/}
    local word=${line##* }
    COMPREPLY=()
    if [[ $name == instr || $name == instr-run ]]; then
        # These run another command, whose arguments are not ours to complete.
        [[ ${line% *} =~ ^[^\ ]+(\ +-[^\ ]*)*\ *$ ]] || return 0
        if [[ $word != -* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return 0
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$(_instr_words "$1")" -- "$word")
    if [[ $word == *=* ]]; then
        COMPREPLY=("${COMPREPLY[@]#*=}")
    elif [[ ${COMPREPLY[*]} == *= ]]; then
        compopt -o nospace 2>/dev/null
    elif [[ $word != -* && $name != instr-info ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
        [[ $word ]] || mapfile -t COMPREPLY < <(printf '%s\n' "${COMPREPLY[@]}" | grep -v '^-')
    fi
    return 0
}

complete -o default -F _instr instr instr-run instr-info instr-score instr-report instr-analyze instr-export
