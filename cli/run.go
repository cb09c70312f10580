package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/cli/terminal"
	"github.com/undo-engine/undo/turnlog"
)

// A shell's exit codes for a command that never started.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

func runCommand() *command {
	return &command{
		name: "run", group: groupRecord, usage: "[-m TEXT] -- COMMAND...",
		summary: "run a command as one turn",
		details: `The command does not start unless the workspace was saved first. Its exit code
is passed on, and the turn is recorded even after Ctrl-C. undo reports on
standard error; with --json, the command's output goes there instead.`,
		examples: `undo run -- ./migrate.sh
undo run -m "rename the package" -- sh -c 'sed -i s/old/new/ *.go'`,
		flags: []urfave.Flag{messageFlag()},
		tail:  tailCommand,
		run:   run,
	}
}

// runResult is the turn around a command.
type runResult struct {
	turnlog.RecordResult
	ExitCode int `json:"exit_code"`
}

func run(in *invocation) error {
	child, err := in.childCommand()
	if err != nil {
		return err
	}
	session := "run-" + rand.Text()
	began, err := call(in, turnlog.Service.Begin, turnlog.BeginRequest{
		Session: session, Once: true, Label: cmp.Or(in.flags.String("message"), render.Shell(in.rest...)),
	})
	if err != nil {
		return withOutcome(err, "the command was not run")
	}
	if !in.json {
		if began.First { // say what is not covered while Ctrl-C can still help
			in.stderr.Print(in.view().Began(began))
		}
		in.warn(began.Warnings...)
	}

	// From here on, signals are the command's: the turn must be ended whatever comes.
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, append(stopSignals(), syscall.SIGQUIT)...)
	defer signal.Stop(signals)
	runErr := in.ctx.Err()
	if runErr == nil {
		runErr = in.supervise(child, signals)
	}
	in.ctx = context.WithoutCancel(in.ctx)

	ended, err := call(in, turnlog.Service.End, turnlog.EndRequest{Session: session})
	if err != nil {
		in.exit = cmp.Or(in.exit, exitPartial)
		return withOutcome(err, "the state before the command is saved, but its turn is still open")
	}
	if runErr != nil {
		return runErr
	}
	ended.Warnings = slices.DeleteFunc(ended.Warnings, func(w string) bool { return slices.Contains(began.Warnings, w) })
	if in.json {
		ended.First, ended.Coverage = began.First, cmp.Or(ended.Coverage, began.Coverage)
		ended.Warnings = append(began.Warnings, ended.Warnings...)
		return in.printJSON(runResult{ended, in.exit})
	}
	in.stderr.Print(in.view().Recorded(ended))
	in.warn(ended.Warnings...)
	return nil
}

// childCommand finds the command before any turn is begun for it.
func (in *invocation) childCommand() (*exec.Cmd, error) {
	dir := ""
	if in.flags.IsSet("C") {
		dir = in.dir
		if err := os.Chdir(dir); err != nil { // so that "./script" is looked up there
			return nil, fmt.Errorf("cannot run the command: %w", err)
		}
	}
	if _, err := exec.LookPath(in.rest[0]); err != nil {
		return nil, in.cannotRun(err)
	}
	child := exec.Command(in.rest[0], in.rest[1:]...)
	child.Dir, child.Stdin, child.Stdout, child.Stderr = dir, os.Stdin, os.Stdout, os.Stderr
	if in.json {
		child.Stdout = os.Stderr
	}
	return child, nil
}

func (in *invocation) cannotRun(err error) error {
	failure := &turnlog.Error{Code: turnlog.CodeFailed, Message: fmt.Sprintf("cannot run %q: %v", in.rest[0], cmp.Or(errors.Unwrap(err), err))}
	in.exit = exitCannotRun
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		in.exit, failure.Hint = exitNotFound, "for a line of shell, use: undo run -- sh -c '...'"
	}
	return failure
}

// supervise runs the child to its end, and takes its exit code as our own.
func (in *invocation) supervise(child *exec.Cmd, signals <-chan os.Signal) error {
	if err := child.Start(); err != nil {
		return in.cannotRun(err)
	}
	done := make(chan error, 1)
	go func() { done <- child.Wait() }()
	// A terminal sends Ctrl-C to the child too, and many programs take a second one as "now".
	atTerminal := terminal.IsTerminal(os.Stdin) || in.stdout.Terminal || in.stderr.Terminal
	for {
		select {
		case sig := <-signals:
			if fromKeyboard := sig == os.Interrupt || sig == syscall.SIGQUIT; !fromKeyboard || !atTerminal {
				_ = child.Process.Signal(sig) // it may have just exited
			}
		case err := <-done:
			if child.ProcessState == nil {
				return fmt.Errorf("wait for the command: %w", err)
			}
			in.exit = child.ProcessState.ExitCode()
			if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				in.exit = exitSignal + int(status.Signal())
			}
			return nil
		}
	}
}

// withOutcome adds to an error what it left behind.
func withOutcome(err error, outcome string) error {
	if failure, ok := errors.AsType[*turnlog.Error](err); ok {
		return &turnlog.Error{Code: failure.Code, Message: failure.Message + "; " + outcome, Hint: failure.Hint}
	}
	return fmt.Errorf("%w; %s", err, outcome)
}
