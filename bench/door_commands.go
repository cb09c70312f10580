package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// A command is one operation as both the CLI and the Go API spell it.
type command struct {
	line string // PATH and UNDO stand for a file and the binary
	effect
	api apiCall // nil if only the CLI has it
}

type (
	service = turnlog.Service
	apiCall func(context.Context, service) error
)

func invoke[Request, Result any](method func(service, context.Context, Request) (Result, error), request Request) apiCall {
	return func(ctx context.Context, engine service) error {
		_, err := method(engine, ctx, request)
		return err
	}
}

func everydayCommands(path string) []command {
	paths := []string{path}
	shell := turnlog.ToolRequest{Session: "s", Call: "shell"}
	write := turnlog.ToolRequest{Session: "s", Call: "write", Paths: paths}
	return []command{
		{"status", afterEdits, invoke(service.Status, turnlog.StatusRequest{})},
		{"diff", none, invoke(service.Diff, turnlog.DiffRequest{})},
		{"snapshot", afterEdits, invoke(service.Snapshot, turnlog.SnapshotRequest{})},
		{"run -- UNDO --version", none, nil},

		{"begin --session s --tools", none, invoke(service.Begin, turnlog.BeginRequest{Session: "s", Tools: true})},
		{"tool begin --session s --call shell", none, invoke(service.ToolBegin, shell)},
		{"tool end --session s --call shell", afterEdits, invoke(service.ToolEnd, shell)},
		{"tool begin --session s --call write --path PATH", none, invoke(service.ToolBegin, write)},
		{"tool end --session s --call write", afterEdit, invoke(service.ToolEnd, write)},
		{"end --session s", none, invoke(service.End, turnlog.EndRequest{Session: "s"})},

		{"log", none, invoke(service.Log, turnlog.LogRequest{})},
		{"log --files", none, invoke(service.Log, turnlog.LogRequest{Files: true})},
		{"log --all --session s", none, invoke(service.Log, turnlog.LogRequest{All: true, Session: "s"})},
		{"log -- PATH", none, invoke(service.Log, turnlog.LogRequest{Paths: paths})},
		{"show", none, invoke(service.Show, turnlog.ShowRequest{})},
		{"diff turn~1 turn", none, invoke(service.Diff, turnlog.DiffRequest{From: "turn~1", To: "turn"})},
		{"cat turn~1 PATH", none, func(ctx context.Context, engine service) error {
			_, err := engine.Cat(ctx, turnlog.CatRequest{Ref: "turn~1", Path: path}, io.Discard)
			return err
		}},
		{"tag --force good", none, invoke(service.Tag, turnlog.TagRequest{Name: "good", Force: true})},
		{"workspaces", none, nil},

		{"revert --dry-run", none, invoke(service.Revert, turnlog.RevertRequest{DryRun: true})},
		{"revert", restores, invoke(service.Revert, turnlog.RevertRequest{})},
		{"redo --dry-run", none, invoke(service.Redo, turnlog.RedoRequest{DryRun: true})},
		{"redo", restores, invoke(service.Redo, turnlog.RedoRequest{})},
		{"checkout turn~1 --dry-run", none, invoke(service.Checkout, turnlog.CheckoutRequest{Ref: "turn~1", DryRun: true})},
		{"checkout turn~1", restores, invoke(service.Checkout, turnlog.CheckoutRequest{Ref: "turn~1"})},
		{"checkout good -- PATH", restores, invoke(service.Checkout, turnlog.CheckoutRequest{Ref: "good", Paths: paths})},
	}
}

// upkeepCommands are apart, since they would use up the others' budget.
func upkeepCommands(path string) []command {
	paths := []string{path}
	return []command{
		{"gc --max 20 --dry-run", none, invoke(service.GC, turnlog.GCRequest{Max: 20, DryRun: true})},
		{"gc", none, invoke(service.GC, turnlog.GCRequest{})},
		{"fsck", none, invoke(service.Fsck, turnlog.FsckRequest{})},
		{"forget PATH", none, invoke(service.Forget, turnlog.ForgetRequest{Paths: paths})},
		{"forget --lift PATH", none, invoke(service.Forget, turnlog.ForgetRequest{Paths: paths, Lift: true})},
	}
}

func cliDoor(s *session) error {
	asProcesses := func(commands func(string) []command) script {
		return func(c *contender, path string) (steps []step) {
			for _, cmd := range commands(path) {
				args := strings.Fields(cmd.line)
				for word, value := range map[string]string{"PATH": "./" + path, "UNDO": c.shell.program} {
					if i := slices.Index(args, word); i >= 0 {
						args[i] = value
					}
				}
				steps = append(steps, step{cmd.line, cmd.effect, func() error { return c.shell.run(args...) }})
			}
			return steps
		}
	}
	return s.play("CLI: ", asProcesses(everydayCommands), asProcesses(upkeepCommands))
}

// apiDoor keeps an engine open in this process. It has a watcher if its
// contender has, and takes the place of the resident process.
func apiDoor(s *session) (err error) {
	engines := map[*contender]*turnlog.Engine{}
	defer func() {
		for _, engine := range engines {
			err = errors.Join(err, engine.Close())
		}
	}()
	err = s.each(func(c *contender) error {
		ws, err := workspace.Home{Dir: workspace.Resolve(c.storeDir())}.At(c.root)
		if err := errors.Join(err, c.stop()); err != nil {
			return err
		}
		_, err = s.time(c, c.clocked(func() error {
			engine, err := turnlog.Open(s.ctx, ws, turnlog.Options{Resident: c.watcher})
			if err == nil {
				engines[c] = engine
				_, err = engine.Warm(s.ctx, turnlog.WarmRequest{})
			}
			return err
		}), "Go API: Open and Warm")
		return err
	})
	if err != nil {
		return err
	}
	asCalls := func(commands func(string) []command) script {
		return func(c *contender, path string) (steps []step) {
			for _, cmd := range commands(path) {
				if cmd.api != nil {
					steps = append(steps, step{cmd.line, cmd.effect, c.clocked(func() error { return cmd.api(s.ctx, engines[c]) })})
				}
			}
			return steps
		}
	}
	return s.play("Go API: ", asCalls(everydayCommands), asCalls(upkeepCommands))
}
