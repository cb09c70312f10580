package cli

import (
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"
)

// commandLine is the arguments sorted by role. urfave/cli stops looking for
// flags at the first operand, so "checkout turn~1 --dry-run" would restore for
// real. It is therefore handed only the command's name and its flags.
type commandLine struct {
	command  *command
	given    []givenFlag
	operands []string
	// dashes is set if there was a "--", and rest is what followed it.
	dashes bool
	rest   []string
}

// givenFlag is a flag as it was typed.
type givenFlag struct {
	name, value string
	hasValue    bool
	// late is set for a flag that follows an operand.
	late bool
}

// split sorts args without judging them, so that even a wrong command line
// can tell whether its error is wanted as JSON.
func split(root *command, args []string) commandLine {
	line := commandLine{command: root}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch sub := line.command.subcommand(arg); {
		case arg == "--":
			line.dashes, line.rest = true, args
			return line
		case len(arg) > 1 && arg[0] == '-':
			flag := splitFlag(arg)
			flag.late = len(line.operands) > 0
			if !flag.hasValue && len(args) > 0 && line.command.takesAsValue(flag.name, args[0]) {
				flag.value, flag.hasValue, args = args[0], true, args[1:]
			}
			line.given = append(line.given, flag)
		case sub != nil && len(line.operands) == 0:
			line.command = sub
		default:
			line.operands = append(line.operands, arg)
		}
	}
	return line
}

// splitFlag reads "--name", "--name=value" and "-n5".
func splitFlag(arg string) givenFlag {
	if _, err := strconv.ParseUint(arg[2:], 10, 64); err == nil && arg[1] == 'n' {
		return givenFlag{name: "n", value: arg[2:], hasValue: true}
	}
	name, value, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
	return givenFlag{name: name, value: value, hasValue: hasValue}
}

// takesAsValue reports whether the word after a flag is that flag's value. The
// flag may stand before the subcommand that it belongs to.
func (c *command) takesAsValue(name, next string) bool {
	for _, owner := range c.all() {
		if flag := owner.flag(name); flag != nil {
			// "--session $UNSET --dry-run" must not swallow the dry run.
			return takesValue(flag) && (isFreeText(flag) || !strings.HasPrefix(next, "--"))
		}
	}
	return false
}

// isFreeText reports whether any text at all, even none, is a sound value.
func isFreeText(flag urfave.Flag) bool {
	return slices.Contains([]string{"message", "key", "agent", "name"}, flag.Names()[0])
}

// has reports whether a switch is on under one of its names.
func (l commandLine) has(names ...string) bool {
	return slices.ContainsFunc(l.given, func(f givenFlag) bool {
		on, _ := strconv.ParseBool(f.value)
		return slices.Contains(names, f.name) && (on || !f.hasValue)
	})
}

// checkCommand refuses a word that stands where a subcommand belongs.
func (l commandLine) checkCommand() error {
	c := l.command
	if len(c.subcommands) == 0 || len(l.operands) == 0 {
		return nil
	}
	return c.unknownSubcommand(l.operands[0])
}

// flagArguments checks the flags, and returns each as one "--name=value".
func (l commandLine) flagArguments() ([]string, error) {
	c := l.command
	var args []string
	seen := map[string]bool{}
	for _, given := range l.given {
		if c.tail == tailCommand && given.late {
			return nil, usageError("put -- before the command: "+c.synopsis(), "cannot tell whose flag %s is", spell(given.name))
		}
		flag := c.flag(given.name)
		if flag == nil {
			return nil, c.unknownFlag(given.name)
		}
		name := flag.Names()[0]
		_, single := flag.(*urfave.StringFlag)
		switch {
		case takesValue(flag) && (!given.hasValue || given.value == "" && !isFreeText(flag)):
			return nil, usageError(c.helpHint(), "%s needs a value", spell(given.name))
		case single && seen[name]:
			return nil, usageError(c.helpHint(), "%s is given twice", spell(given.name))
		case given.hasValue:
			args = append(args, "--"+name+"="+given.value)
		default:
			args = append(args, "--"+name)
		}
		seen[name] = true
	}
	for _, flag := range c.flags {
		if required, ok := flag.(urfave.RequiredFlag); ok && required.IsRequired() && !seen[flag.Names()[0]] {
			return nil, usageError("usage: "+c.synopsis(), "%s needs %s", c.fullName(), spell(flag.Names()[0]))
		}
	}
	return args, nil
}

// settleOperands gives the words around "--" their roles, and counts them.
func (l *commandLine) settleOperands() error {
	c := l.command
	usage := "usage: " + c.synopsis()
	switch {
	case c.tail == tailOperands:
		l.operands, l.rest = append(l.operands, l.rest...), nil
	case c.tail == tailCommand && !l.dashes:
		l.operands, l.rest = nil, l.operands
	}
	switch {
	case c.run == nil:
		return usageError(c.helpHint(), "%s needs a subcommand", c.fullName())
	case len(l.operands) > c.maxArgs && c.tail == tailPaths:
		return usageError("paths go after --, as in: "+l.withPathsFrom(c.maxArgs), "unexpected argument %q", l.operands[c.maxArgs])
	case len(l.operands) > c.maxArgs:
		return usageError(usage, "unexpected argument %q", l.operands[c.maxArgs])
	case len(l.operands) < c.minArgs && len(l.rest) > 0:
		return usageError("name the state too, as in: "+l.withPathsFrom(0), "%s needs a ref before --", c.fullName())
	case len(l.operands) < c.minArgs, c.tail == tailCommand && len(l.rest) == 0:
		example, _, _ := strings.Cut(c.examples, "\n")
		return usageError(usage+"\nfor example: "+strings.Join(strings.Fields(example), " "), "%s needs more arguments", c.fullName())

	// An unset shell variable must never widen a restore to its default.
	case c.tail == tailPaths && l.dashes && len(l.rest) == 0:
		return usageError(usage, "no path follows --")
	case slices.Contains(l.operands, ""), c.tail == tailPaths && slices.Contains(l.rest, ""):
		return usageError(usage, "an argument is empty")
	}
	return nil
}
