// Package cli is the undo command. Start at [Main], which reads the command
// line (args.go), finds the command in the table (command.go) and runs it as
// an invocation (invocation.go).
//
// A command makes one request of the engine and hands the result to package
// render (output.go). Results go to standard output; errors, warnings and
// progress go to standard error. With --json, standard output holds one
// object, be it the result or the error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"

	"github.com/undo-engine/undo/cli/hooks"
	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/cli/terminal"
	"github.com/undo-engine/undo/turnlog"
)

// Version is the release, set with -ldflags "-X". Without it, the version is
// the one that the Go toolchain stamped on the binary.
var Version string

// The exit codes.
const (
	exitDone    = 0
	exitFailed  = 1 // and the workspace is untouched
	exitUsage   = 2
	exitPartial = 3
	// exitSignal plus a signal's number is how a shell reports death by it.
	exitSignal      = 128
	exitInterrupted = exitSignal + int(syscall.SIGINT)
)

// codeInterrupted is the error code after Ctrl-C.
const codeInterrupted turnlog.Code = "interrupted"

// Main runs undo with the given arguments and returns its exit code. It takes
// over the signals of the process, which should exit next.
func Main(args []string) int {
	ctx, catching := interruptible()
	in := &invocation{ctx: ctx, catchingSignals: catching, stdout: terminal.Open(os.Stdout), stderr: terminal.Open(os.Stderr)}
	err := in.dispatch(args)
	if writeErr := in.stdout.Err(); writeErr != nil {
		in.json = false
		err = fmt.Errorf("cannot write the output: %w", writeErr)
		if in.restored {
			in.exit = exitPartial
		}
	}
	if err != nil && in.command.alwaysSucceeds && !in.stdout.Terminal {
		hooks.Refuse(in.stdout, err)
	} else if err != nil && !in.stdout.ReaderLeft() {
		in.fail(err)
	}
	if in.command.alwaysSucceeds {
		return exitDone
	}
	return in.exit
}

// interruptible returns a context that the first signal to stop cancels, so
// that the store is closed in order. A second signal ends the process.
//
// Catching signals starts two threads, so it goes on while the command line is
// read. The function catching returns once that is done.
func interruptible() (ctx context.Context, catching func()) {
	ctx, cancel := context.WithCancel(context.Background())
	catching = sync.OnceFunc(func() {
		// A closed pipe must be an error from Write, not death with the store open.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		signalled, stop := signal.NotifyContext(context.Background(), stopSignals()...)
		context.AfterFunc(signalled, func() {
			stop()
			cancel()
		})
	})
	go catching()
	return ctx, catching
}

// stopSignals leaves out what the caller had us ignore, as nohup does.
func stopSignals() []os.Signal {
	return append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
}

// fail reports an error, and picks its exit code unless the command has.
func (in *invocation) fail(err error) {
	failure, known := errors.AsType[*turnlog.Error](err)
	exit := exitFailed
	switch {
	case errors.Is(err, context.Canceled) && !known:
		failure, exit = &turnlog.Error{Code: codeInterrupted, Message: "interrupted"}, exitInterrupted
	case !known:
		failure = &turnlog.Error{Code: turnlog.CodeFailed, Message: err.Error()}
	case failure.Code == codeInterrupted:
		exit = exitInterrupted
	case failure.Code == turnlog.CodeUsage:
		exit = exitUsage
	}
	if in.exit == exitDone {
		in.exit = exit
	}
	if !in.json || in.printJSON(map[string]*turnlog.Error{"error": failure}) != nil {
		in.stderr.Print(render.Failure(failure))
	}
}

// usageError is a command line that cannot be run, and what to type instead.
func usageError(hint, format string, args ...any) error {
	return &turnlog.Error{Code: turnlog.CodeUsage, Message: fmt.Sprintf(format, args...), Hint: hint}
}

func version() string {
	if Version != "" {
		return Version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
