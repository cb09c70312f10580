# Completion of undo for bash. undo itself picks the candidates.
_undo() {
    local line=${COMP_LINE:0:COMP_POINT} words candidate
    # COMP_WORDS would split key:K and --flag=value, so split at spaces only.
    read -a words <<<"$line"
    [[ $line == *[^\\][[:space:]] ]] && words+=("")
    local word=${words[${#words[@]} - 1]}
    # Bash replaces only what follows the last colon or equals sign.
    local kept=${word%"${word##*[:=]}"}

    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        if [[ $candidate == :files ]]; then
            compopt -o default 2>/dev/null
        else
            candidate=${candidate#"$kept"}
            [[ $candidate == *[^[:alnum:]~:./_-]* ]] && printf -v candidate %q "$candidate"
            COMPREPLY+=("$candidate")
        fi
    done < <(command undo __complete -- "${words[@]:1}" 2>/dev/null)
}
complete -F _undo undo
