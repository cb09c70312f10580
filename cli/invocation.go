package cli

import (
	"context"
	"io"
	"slices"
	"strconv"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/install"
	"github.com/undo-engine/undo/cli/terminal"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// invocation is one run of one command.
type invocation struct {
	commandLine
	ctx            context.Context
	flags          *urfave.Context
	json           bool
	stdout, stderr *terminal.Stream
	// catchingSignals returns once a signal would cancel ctx, and not kill.
	catchingSignals func()

	// ws is the workspace, and dir is where the person's relative paths start.
	// Neither is set for a command with scopeNone until it calls locate.
	ws  workspace.Workspace
	dir string
	// startResident makes connect start the resident process if it is not there.
	startResident bool

	// exit is the exit code so far.
	exit int
	// restored is set once a restore has changed the workspace.
	restored bool
}

// dispatch checks the whole command line and only then runs its command.
func (in *invocation) dispatch(args []string) error {
	root := commands()
	in.commandLine = split(root, args)
	in.json = in.has("json")
	if err := in.checkCommand(); err != nil {
		return err
	}
	flags, err := in.flagArguments()
	switch lateInRun := in.command.tail == tailCommand && len(in.operands) > 0; {
	case in.has("help", "h") && !lateInRun:
		return in.help(in.command)
	case err != nil:
		return err
	}
	if err := in.settleOperands(); err != nil {
		return err
	}
	top := in.urfaveCommand(root)
	app := urfave.App{
		Name: top.Name, Flags: top.Flags, Action: top.Action, OnUsageError: top.OnUsageError, Commands: top.Subcommands,
		HideHelp: true, DisableSliceFlagSeparator: true,
		Compiled:       time.Unix(0, 0), // or it would stat the executable
		Writer:         io.Discard,
		ExitErrHandler: func(*urfave.Context, error) {}, // or it would exit the process
	}
	return app.RunContext(in.ctx, append(in.command.words(), flags...))
}

func (in *invocation) urfaveCommand(c *command) *urfave.Command {
	converted := &urfave.Command{
		Name: c.name, Flags: c.allFlags(), HideHelp: true,
		OnUsageError: func(_ *urfave.Context, err error, _ bool) error { return usageError(c.helpHint(), "%v", err) },
		Action: func(flags *urfave.Context) error {
			in.flags = flags
			if c.scope == scopeDirectory || c.scope == scopeSession {
				if err := in.locate(); err != nil {
					return err
				}
			}
			return in.improveHint(c.run(in))
		},
	}
	for _, sub := range c.subcommands {
		// Setting up the commands that were not typed would only slow the start.
		if slices.Contains(sub.all(), in.command) {
			converted.Subcommands = append(converted.Subcommands, in.urfaveCommand(sub))
		}
	}
	return converted
}

// operand returns the operand at index i, or "" if it was left out.
func (in *invocation) operand(i int) string {
	if i < len(in.operands) {
		return in.operands[i]
	}
	return ""
}

// number returns the value of a flag that counts something, or zero if unset.
func (in *invocation) number(flag string) (int, error) {
	text := in.flags.String(flag)
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 1) {
		return 0, usageError(in.command.helpHint(), "%s needs a whole number from 1 up, not %q", spell(flag), text)
	}
	return n, nil
}

// connect lends the engine to use. In-process it holds the store's lock, so
// nothing that waits for a person may happen inside.
func (in *invocation) connect(ctx context.Context, use func(turnlog.Service) error) error {
	service, err := resident.Connect(ctx, in.ws, resident.Options{Start: in.startResident})
	if err != nil {
		return err
	}
	in.catchingSignals()
	err = use(install.Guard(service, in.ws))
	// What the engine acknowledged is durable, so this is no failure of the command.
	if closeErr := service.Close(); closeErr != nil && err == nil {
		in.warn("The store did not close cleanly: " + closeErr.Error())
	}
	return err
}

// call runs one operation of the engine, with a progress bar if it is slow.
func call[Request, Result any](in *invocation, operation func(turnlog.Service, context.Context, Request) (Result, error), request Request) (result Result, err error) {
	ctx, eraseProgress := in.stderr.ShowProgress(in.ctx)
	err = in.connect(ctx, func(service turnlog.Service) (err error) {
		result, err = operation(service, ctx, request)
		return err
	})
	eraseProgress()
	return result, err
}
