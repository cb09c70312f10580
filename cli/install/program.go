package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/undo-engine/undo/cli/render"
)

// program is how an agent's settings name the undo binary.
type program string

// programFor prefers the bare name, which holds on every machine that shares
// the settings, if that is how the PATH reaches this binary.
func programFor(binary string) program {
	onPath, _ := exec.LookPath("undo")
	found, foundErr := os.Stat(onPath)
	self, selfErr := os.Stat(binary)
	if foundErr == nil && selfErr == nil && os.SameFile(found, self) {
		return "undo"
	}
	return program(filepath.ToSlash(binary))
}

// runs reports whether the program can be started from here.
func (p program) runs() bool {
	path := string(p)
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), below)
	}
	_, err := exec.LookPath(path)
	return err == nil
}

// hookCommand is the shell line of a hook. It succeeds even if the binary is
// gone, which would block every prompt in Gemini CLI, and a prompt's hook then
// tells the person.
func (p program) hookCommand(agent string, atPrompt bool) string {
	command := render.Shell(string(p), "hook", agent)
	switch {
	case runtime.GOOS == "windows" && agent != "claude":
		return command // these use PowerShell, whose older releases have no ||
	case atPrompt:
		return command + ` || echo '{"systemMessage":"undo: protection is off: the undo command did not run"}'`
	}
	return command + " || true"
}

// programOf returns the program that a hook's shell line starts.
func programOf(command string) program {
	if words := wordsOf(command); len(words) > 0 {
		return program(words[0])
	}
	return ""
}

// wordsOf returns the first command of a shell line, unquoted.
func wordsOf(line string) []string {
	var words []string
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			break // at an operator such as ||
		}
		var text strings.Builder
		syntax.Walk(word, func(part syntax.Node) bool {
			switch part := part.(type) {
			case *syntax.Lit:
				text.WriteString(part.Value)
			case *syntax.SglQuoted:
				text.WriteString(part.Value)
			case *syntax.ParamExp:
				if part.Param != nil {
					text.WriteString(os.Getenv(part.Param.Value))
				}
				return false
			}
			return true
		})
		words = append(words, text.String())
	}
	return words
}

func isHookCommand(command, agent string) bool {
	words := wordsOf(command)
	return len(words) >= 3 && isUndo(words[0]) && words[1] == "hook" && words[2] == agent
}

func isServerCommand(command string, args []string) bool {
	return isUndo(command) && slices.Equal(args, []string{"mcp"})
}

// isUndo allows for a binary kept under a name such as undo-linux-amd64.
func isUndo(path string) bool {
	self, _ := os.Executable()
	name := filepath.Base(path)
	return strings.HasPrefix(name, "undo") || name == filepath.Base(self)
}
