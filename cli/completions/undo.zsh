#compdef undo
# Completion of undo for zsh. undo itself picks the candidates.
_undo() {
    local line
    local -a candidates
    for line in ${(f)"$(command undo __complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
        if [[ $line == :files ]]; then
            _files
            return
        fi
        candidates+=("${${line%%$'\t'*}//:/\\:}:${line#*$'\t'}")
    done
    _describe -V undo candidates
}

if [[ $funcstack[1] == _undo ]]; then
    _undo "$@"
else
    compdef _undo undo
fi
