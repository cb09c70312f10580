package cli

import (
	"math"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// command describes a command once, for the parser, help, the man page and
// completion.
type command struct {
	name string
	// group is the heading under which help lists the command. A subcommand
	// takes its parent's; a command with none is hidden.
	group string
	// usage is what follows the name in the synopsis.
	usage   string
	summary string
	details string
	// examples has a command line on each line.
	examples string
	flags    []urfave.Flag

	// minArgs and maxArgs bound the number of operands.
	minArgs, maxArgs int
	// operands says what completion offers for each operand; the last repeats.
	operands []completer
	// tail is what "--" introduces.
	tail tail
	// scope says how the workspace is found before run is called.
	scope scope
	// paged sends a result that is taller than the terminal through the pager.
	paged bool
	// alwaysSucceeds is for a host that takes any other exit code as a veto.
	alwaysSucceeds bool

	run         func(*invocation) error
	subcommands []*command
	parent      *command
}

// many is maxArgs for a list.
const many = math.MaxInt

type tail int

const (
	tailOperands tail = iota
	tailPaths
	tailCommand
)

type scope int

const (
	// scopeDirectory is the workspace of -C or of the current directory.
	scopeDirectory scope = iota
	// scopeSession prefers, without -C, the workspace where --session began.
	scopeSession
	// scopeNone is for a command that needs no workspace, or finds its own.
	scopeNone
)

// The groups of commands, in the order of help.
const (
	groupRestore = "Go back"
	groupRead    = "Look"
	groupRecord  = "Record"
	groupAgents  = "Connect an agent"
	groupUpkeep  = "Look after the store"
	groupManual  = "Learn"
)

// commands returns the root of the command tree: bare "undo".
func commands() *command {
	root := undoCommand()
	root.subcommands = []*command{
		revertCommand(), checkoutCommand(), redoCommand(), rewindCommand(),
		logCommand(), statusCommand(), showCommand(), diffCommand(), catCommand(),
		snapshotCommand(), runCommand(), tagCommand(), watchCommand(),
		installCommand(), uninstallCommand(), hookCommand(), mcpCommand(),
		beginCommand(), endCommand(), toolCommand(),
		gcCommand(), fsckCommand(), forgetCommand(), workspacesCommand(),
		helpCommand(), manCommand(), completionCommand(), completeCommand(),
	}
	for _, c := range root.all() {
		for _, sub := range c.subcommands {
			sub.parent = c
			if c != root {
				sub.group = c.group
			}
		}
	}
	return root
}

// commonFlags returns the flags that every command takes.
func commonFlags() []urfave.Flag {
	return []urfave.Flag{
		valueFlag("C", "use exactly `DIR` as the workspace, even a deleted one"),
		boolFlag("json", "print one JSON object, for errors too"),
		boolFlag("help", "show help", "h"),
	}
}

func boolFlag(name, usage string, aliases ...string) *urfave.BoolFlag {
	return &urfave.BoolFlag{Name: name, Usage: usage, Aliases: aliases}
}

// valueFlag takes the name of its value from the backquotes in usage.
func valueFlag(name, usage string, aliases ...string) *urfave.StringFlag {
	return &urfave.StringFlag{Name: name, Usage: usage, Aliases: aliases}
}

func requiredFlag(name, usage string) *urfave.StringFlag {
	return &urfave.StringFlag{Name: name, Usage: usage, Required: true}
}

func listFlag(name, usage string) *urfave.StringSliceFlag {
	return &urfave.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}
}

func takesValue(flag urfave.Flag) bool {
	_, isBool := flag.(*urfave.BoolFlag)
	return !isBool
}

// spell returns a flag's name with its dashes.
func spell(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// all returns the command and everything below it, parents first.
func (c *command) all() []*command {
	list := []*command{c}
	for _, sub := range c.subcommands {
		list = append(list, sub.all()...)
	}
	return list
}

func (c *command) subcommand(name string) *command {
	for _, sub := range c.subcommands {
		if sub.name == name {
			return sub
		}
	}
	return nil
}

// allFlags returns the command's own flags and the common ones.
func (c *command) allFlags() []urfave.Flag { return slices.Concat(c.flags, commonFlags()) }

// flag finds a flag by any of its names.
func (c *command) flag(name string) urfave.Flag {
	for _, flag := range c.allFlags() {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

// words returns the command as it is typed: "undo", "tool", "begin".
func (c *command) words() []string {
	if c.parent == nil {
		return []string{c.name}
	}
	return append(c.parent.words(), c.name)
}

func (c *command) fullName() string { return strings.Join(c.words(), " ") }

func (c *command) synopsis() string { return strings.TrimSpace(c.fullName() + " " + c.usage) }
