package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/refs"
	"github.com/undo-engine/undo/turnlog"
)

// This file finds the next step to suggest after a slip in the command line.

func (c *command) unknownSubcommand(typed string) error {
	var names []string
	for _, sub := range c.subcommands {
		if sub.group != "" {
			names = append(names, sub.name)
		}
	}
	hint := c.helpHint()
	if meant := cmp.Or(c.usualMeaning(typed), closest(typed, names)); meant != "" {
		hint = fmt.Sprintf("did you mean `%s %s`?", c.fullName(), meant)
	}
	return usageError(hint, "%q is not a command of %s", typed, c.fullName())
}

// usualMeaning translates the words that people bring from other tools.
func (c *command) usualMeaning(typed string) string {
	if c.parent != nil {
		return ""
	}
	switch typed {
	case "init", "commit", "save", "add", "checkpoint":
		return "snapshot"
	case "restore", "reset", "rollback":
		return "checkout"
	case "undo":
		return "revert"
	case "list", "ls", "history":
		return "log"
	case "prune", "clean":
		return "gc"
	case "version":
		return "--version"
	}
	if _, err := strconv.Atoi(typed); err == nil {
		return "revert " + typed
	}
	return ""
}

// closest returns the name that typed is most likely a slip for, or "".
func closest(typed string, names []string) string {
	best, bestScore := "", 0.75
	for _, name := range names {
		if score := smetrics.JaroWinkler(typed, name, 0.7, 4); score > bestScore {
			best, bestScore = name, score
		}
	}
	if best == "" && len(typed) == 3 { // too short for that measure to see a swap
		if swapped := typed[:1] + typed[2:] + typed[1:2]; slices.Contains(names, swapped) {
			return swapped
		}
	}
	return best
}

func (c *command) helpHint() string { return fmt.Sprintf("see `%s --help`", c.fullName()) }

func (c *command) unknownFlag(typed string) error {
	var names []string
	for _, flag := range visible(c.allFlags()) {
		names = append(names, flag.Names()[0])
	}
	hint := c.helpHint()
	if meant := closest(typed, names); meant != "" {
		hint = "did you mean " + spell(meant) + "?"
	}
	return usageError(hint, "%s has no flag %s", c.fullName(), render.Escape(spell(typed)))
}

// improveHint adds to an engine's error what only the command line can show:
// a session's ID as the log shortens it, or a path with no "--" before it.
func (in *invocation) improveHint(err error) error {
	failure, ok := errors.AsType[*turnlog.Error](err)
	if !ok || failure.Code != turnlog.CodeUnknownRef && failure.Code != turnlog.CodeUsage {
		return err
	}
	if session := in.meantSession(); session != "" {
		failure.Hint = "a session goes by its whole ID, as in: --session " + render.Shell(session)
	}
	i := slices.IndexFunc(in.operands, func(operand string) bool {
		ref, err := refs.Parse(operand)
		return (err != nil || ref.Tag == operand) && strings.Contains(failure.Message, strconv.Quote(operand))
	})
	if i >= 0 && in.command.tail == tailPaths {
		hint := "paths go after --, as in: " + in.withPathsFrom(i)
		// What is not there may be a mistyped ref, or the very file that is missed.
		if _, err := os.Lstat(in.absolute(in.operands[i])); err != nil {
			hint = failure.Hint + "\n" + hint
		}
		failure.Hint = hint
	}
	return failure
}

// withPathsFrom spells the command line with its operands from index i on as
// paths. It keeps the flags, since one of them may be --dry-run.
func (l commandLine) withPathsFrom(i int) string {
	words := slices.Concat(l.command.words(), l.operands[:i])
	if i < l.command.minArgs {
		words = append(words, refs.Head)
	}
	for _, given := range l.given {
		switch {
		case !given.hasValue:
			words = append(words, spell(given.name))
		case takesValue(l.command.flag(given.name)):
			words = append(words, spell(given.name), given.value)
		default:
			words = append(words, spell(given.name)+"="+given.value)
		}
	}
	return render.Shell(slices.Concat(words, []string{"--"}, l.operands[i:], l.rest)...)
}

// meantSession returns the newest session that --session names by its agent or
// by the end of its ID, as the log shows it. It is empty if the flag is exact.
func (in *invocation) meantSession() (meant string) {
	typed := in.flags.String("session")
	if typed == "" || in.command.scope != scopeDirectory {
		return ""
	}
	log, _ := call(in, turnlog.Service.Log, turnlog.LogRequest{All: true})
	end := strings.TrimLeft(typed, "….")
	for _, turn := range log.Turns {
		if turn.Session == typed {
			return ""
		}
		if turn.Agent == typed || strings.HasSuffix(turn.Session, end) {
			meant = cmp.Or(meant, turn.Session)
		}
	}
	return meant
}
