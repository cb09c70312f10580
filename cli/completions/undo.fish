# Completion of undo for fish. undo itself picks the candidates.
function __undo_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l candidates (command undo __complete -- $words[2..] "$word" 2>/dev/null)
    if test "$candidates" = :files
        __fish_complete_path "$word"
    else
        string join \n -- $candidates
    end
end

complete --command undo --no-files --keep-order --arguments '(__undo_complete)'
