package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/xrash/smetrics"

	"github.com/undo-engine/undo/cli/render"
)

// The next step to suggest after a slip in the command line.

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
