package cli

import (
	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
)

func watchCommand() *command {
	return &command{
		name: "watch", group: groupRecord, usage: "[--stop]",
		summary: "start the background process that makes snapshots fast",
		details: `It returns once the files are stored and watched, and records no turn. The
process exits when idle. Agents start it by themselves, unless UNDO_RESIDENT
is 0. Every command works without it.`,
		examples: `undo watch
undo watch --stop`,
		flags: []urfave.Flag{
			boolFlag("stop", "stop the process"),
			// Package resident starts the process through these two.
			&urfave.BoolFlag{Name: "detach", Hidden: true},
			&urfave.BoolFlag{Name: "serve", Hidden: true},
		},
		run: watch,
	}
}

func watch(in *invocation) error {
	switch {
	case in.flags.Bool("detach"):
		return resident.Detach(in.ws)
	case in.flags.Bool("serve"):
		return resident.Serve(in.ctx, in.ws, turnlog.Options{})
	case in.flags.Bool("stop"):
		return stopWatching(in)
	}
	in.startResident = true
	result, err := call(in, turnlog.Service.Warm, turnlog.WarmRequest{})
	if err != nil {
		return err
	}
	return report(in, result, result.Warnings, render.View.Watching)
}

func stopWatching(in *invocation) error {
	stopped, err := resident.Stop(in.ctx, in.ws)
	if err != nil {
		return err
	}
	result := map[string]any{"root": in.ws.Root, "stopped": stopped}
	if !stopped {
		return in.say(result, "Nothing is watching %s", render.Path(in.ws.Root))
	}
	return in.say(result, "Stopped watching %s", render.Path(in.ws.Root))
}
