package cli

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

//go:embed completions
var completionScripts embed.FS

func completionCommand() *command {
	return &command{
		name: "completion", group: groupManual, usage: "bash|zsh|fish",
		summary: "print the script that completes commands, flags and refs",
		examples: `source <(undo completion bash)   # in ~/.bashrc
source <(undo completion zsh)    # in ~/.zshrc, after compinit
undo completion fish > ~/.config/fish/completions/undo.fish`,
		minArgs: 1, maxArgs: 1, operands: []completer{completeWords("bash", "zsh", "fish")},
		scope: scopeNone,
		run: func(in *invocation) error {
			script, err := completionScripts.ReadFile("completions/undo." + in.operand(0))
			if err != nil {
				return usageError("usage: "+in.command.synopsis(), "there is no completion for %q", in.operand(0))
			}
			return in.printDocument("script", string(script))
		},
	}
}

// candidate is a word that the shell may offer.
type candidate struct{ word, about string }

// shellFiles, as the only candidate, has the shell complete file names.
const shellFiles = ":files"

// completer returns the candidates for a word, given the words before it. It
// has no errors to report: a Tab that finds nothing does nothing.
type completer func(in *invocation, before commandLine) []candidate

// completeCommand is what the scripts call, with the words up to the cursor.
func completeCommand() *command {
	return &command{
		name: "__complete", tail: tailCommand, scope: scopeNone,
		run: func(in *invocation) error {
			last := len(in.rest) - 1
			before, word := split(in.command.parent, in.rest[:last]), in.rest[last]
			for _, c := range completerFor(before, word)(in, before) {
				if c.word == shellFiles || strings.HasPrefix(c.word, word) && render.Escape(c.word) == c.word {
					fmt.Fprintln(in.stdout, strings.TrimSuffix(c.word+"\t"+render.Summary(c.about, 60), "\t"))
				}
			}
			return nil
		},
	}
}

func completerFor(before commandLine, word string) completer {
	c := before.command
	if n := len(before.given); n > 0 && !before.dashes {
		if last := before.given[n-1]; !last.hasValue && c.takesAsValue(last.name, "") {
			switch last.name {
			case "C", "path":
				return completeFiles
			case "session":
				return completeSessions
			}
			return completeWords()
		}
	}
	switch position := len(before.operands) + len(before.rest); {
	case before.dashes && c.tail != tailOperands:
		return completeFiles
	case strings.HasPrefix(word, "-") && !before.dashes:
		return completeFlags
	case len(c.subcommands) > 0 && position == 0:
		return func(*invocation, commandLine) []candidate { return c.subcommandCandidates() }
	case position < c.maxArgs && len(c.operands) > 0:
		return c.operands[min(position, len(c.operands)-1)]
	}
	return completeWords()
}

func completeWords(words ...string) completer {
	return func(*invocation, commandLine) (found []candidate) {
		for _, word := range words {
			found = append(found, candidate{word: word})
		}
		return found
	}
}

func completeFiles(*invocation, commandLine) []candidate { return []candidate{{word: shellFiles}} }

func completeFlags(_ *invocation, before commandLine) (found []candidate) {
	for _, flag := range visible(before.command.allFlags()) {
		_, usage := describe(flag)
		found = append(found, candidate{spell(flag.Names()[0]), usage})
	}
	return found
}

func completeCommands(_ *invocation, before commandLine) []candidate {
	c := before.command.parent
	for _, name := range before.operands {
		if c = c.subcommand(name); c == nil {
			return nil
		}
	}
	return c.subcommandCandidates()
}

func (c *command) subcommandCandidates() (found []candidate) {
	for _, t := range c.subcommandTopics() {
		for _, row := range t.rows {
			found = append(found, candidate{row[0], row[1]})
		}
	}
	return found
}

func completeRefs(in *invocation, before commandLine) []candidate {
	const recent = 10
	var relative, numbers, tags []candidate
	for i, turn := range turnsToComplete(in, before) {
		if i < recent {
			numbers = append(numbers, candidate{numberOf(turn), turn.Label})
			if turn.Ref != "" {
				relative = append(relative, candidate{turn.Ref, turn.Label})
			}
		}
		tags = append(tags, tagCandidates(turn)...)
	}
	return slices.Concat(relative, numbers, tags)
}

func completeTags(in *invocation, before commandLine) (found []candidate) {
	for _, turn := range turnsToComplete(in, before) {
		found = append(found, tagCandidates(turn)...)
	}
	return found
}

func tagCandidates(turn turnlog.Turn) (found []candidate) {
	for _, tag := range turn.Tags {
		found = append(found, candidate{tag, "turn " + numberOf(turn)})
	}
	return found
}

func completeSessions(in *invocation, before commandLine) (found []candidate) {
	seen := map[string]bool{"": true}
	for _, turn := range turnsToComplete(in, before) {
		if !seen[turn.Session] {
			seen[turn.Session] = true
			found = append(found, candidate{turn.Session, turn.Label})
		}
	}
	return found
}

func completeWorkspaces(*invocation, commandLine) (found []candidate) {
	home, err := workspace.DefaultHome()
	if err != nil {
		return nil
	}
	list, _ := home.List()
	for _, w := range list {
		found = append(found, candidate{word: w.Root})
	}
	return found
}

// turnsToComplete gives up soon, since the shell is frozen while it waits.
func turnsToComplete(in *invocation, before commandLine) []turnlog.Turn {
	for _, flag := range before.given {
		if flag.name == "C" && in.flags.Set("C", flag.value) != nil {
			return nil
		}
	}
	if in.locate() != nil || !in.ws.HasStore() {
		return nil
	}
	var cancel context.CancelFunc
	in.ctx, cancel = context.WithTimeout(in.ctx, time.Second)
	defer cancel()
	log, _ := call(in, turnlog.Service.Log, turnlog.LogRequest{})
	return log.Turns
}
