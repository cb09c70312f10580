package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/install"
	"github.com/undo-engine/undo/cli/render"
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
			return c.run(in)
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

// locate finds the workspace.
func (in *invocation) locate() error {
	home, err := workspace.DefaultHome()
	if err != nil {
		return err
	}
	if dir := in.flags.String("C"); dir != "" {
		in.ws, err = home.At(dir)
		in.dir = in.ws.Root
		return err
	}
	if in.dir, err = currentDir(); err != nil {
		return err
	}
	if in.command.scope == scopeSession {
		var bound bool
		if in.ws, bound = home.ForSession(in.flags.String("session")); bound {
			return nil
		}
	}
	in.ws, err = home.Find(in.dir)
	return err
}

// currentDir works in a directory that has just been deleted, which is where
// people often stand when they need undo. The shell still knows its name.
func currentDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		if dir = os.Getenv("PWD"); !filepath.IsAbs(dir) {
			return "", fmt.Errorf("the current directory is gone (%w); name the workspace with -C and its full path", err)
		}
	}
	return workspace.Resolve(dir), nil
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

// absolute starts a relative path at the person's directory. It does not clean
// the path, since "link/.." is not where the link is.
func (in *invocation) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return in.dir + string(filepath.Separator) + path
}

// paths makes the person's paths absolute. A symlink named last stays itself.
func (in *invocation) paths(typed []string) []string {
	var paths []string
	for _, path := range typed {
		dir, name := filepath.Split(in.absolute(path))
		paths = append(paths, filepath.Join(workspace.Resolve(dir), name))
	}
	return paths
}

// connect lends the engine to use. In-process it holds the store's lock, so
// nothing that waits for a person may happen inside.
func (in *invocation) connect(ctx context.Context, use func(turnlog.Service) error) error {
	service, err := resident.Connect(ctx, in.ws, resident.Options{Start: in.startResident})
	if err != nil {
		return err
	}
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

// report prints a result as JSON, or as layout has it followed by its warnings.
func report[Result any](in *invocation, result Result, warnings []string, layout func(render.View, Result) render.Page) error {
	if in.json {
		return in.printJSON(result)
	}
	in.stdout.Print(layout(in.view(), result))
	in.warn(warnings...)
	return nil
}

// browse is report for a result that may be long enough for the pager.
func browse[Result any](in *invocation, result Result, warnings []string, layout func(render.View, Result) render.Page) error {
	if in.json {
		return in.printJSON(result)
	}
	in.stdout.Page(layout(in.view(), result))
	in.warn(warnings...)
	return nil
}

// say prints result as JSON, or else one sentence.
func (in *invocation) say(result any, format string, args ...any) error {
	if in.json {
		return in.printJSON(result)
	}
	in.stdout.Print(render.Page{{render.Plain.Textf(format, args...)}})
	return nil
}

func (in *invocation) printJSON(result any) error {
	encoded, err := render.JSON(result)
	if err == nil {
		_, err = in.stdout.Write(encoded)
	}
	return err
}

func (in *invocation) warn(warnings ...string) { in.stderr.Print(render.Warnings(warnings)) }

func (in *invocation) view() render.View {
	view := render.View{Undo: "undo", Dir: in.dir, Verbose: in.flags.Bool("verbose")}
	view.Width, _ = in.stdout.Size()
	if _, inside := workspace.Within(in.ws.Root, in.dir); in.flags.IsSet("C") || !inside {
		view.Undo, view.Dir = render.Shell("undo", "-C", in.ws.Root), in.ws.Root
	}
	return view
}
