package cli

import (
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

func gcCommand() *command {
	return &command{
		name: "gc", group: groupUpkeep, usage: "[--max N] [--max-size SIZE] [--dry-run]",
		summary: "drop old turns and free their space",
		details: `The head, open and tagged turns, and what undo redo needs are always kept. The
store also trims itself once it is 10% past the setting max_turns.`,
		examples: `undo gc --max 50
undo gc --max-size 2GB --dry-run`,
		flags: []urfave.Flag{
			valueFlag("max", "keep the newest `N` turns, instead of max_turns"),
			valueFlag("max-size", "drop more turns until the store fits in `SIZE`"),
			dryRunFlag(),
		},
		run: gc,
	}
}

func gc(in *invocation) error {
	keep, err := in.number("max")
	if err != nil {
		return err
	}
	request := turnlog.GCRequest{Max: keep, DryRun: in.flags.Bool("dry-run")}
	if text := in.flags.String("max-size"); text != "" {
		if request.MaxSize, err = workspace.ParseSize(text); err != nil {
			return usageError(in.command.helpHint(), "--max-size: %v", err)
		}
	}
	result, err := call(in, turnlog.Service.GC, request)
	if err != nil {
		return err
	}
	return report(in, result, result.Warnings, render.View.GC)
}

func fsckCommand() *command {
	return &command{
		name: "fsck", group: groupUpkeep, usage: "[--repair]",
		summary: "check that every turn can be restored",
		details: "It exits with 1 if it finds damage, or with 3 if a repair cannot heal it all.",
		examples: `undo fsck
undo fsck --repair`,
		flags: []urfave.Flag{boolFlag("repair", "heal from the live files, and set damaged store files aside")},
		run: func(in *invocation) error {
			result, err := call(in, turnlog.Service.Fsck, turnlog.FsckRequest{Repair: in.flags.Bool("repair")})
			if err != nil {
				return err
			}
			if slices.ContainsFunc(result.Damage, func(d turnlog.Damage) bool { return !d.Healed }) {
				in.exit = exitFailed
				if result.Repaired {
					in.exit = exitPartial
				}
			}
			return report(in, result, result.Warnings, render.View.Fsck)
		},
	}
}

func forgetCommand() *command {
	return &command{
		name: "forget", group: groupUpkeep, usage: "[--lift] PATH...",
		summary: "erase paths, such as secrets, from all history",
		details: `Their bytes leave the store for good, and they are not covered from then on.
The files themselves are untouched.`,
		examples: "undo forget .env keys/",
		flags:    []urfave.Flag{boolFlag("lift", "cover forgotten paths again from now on; their past stays gone")},
		minArgs:  1, maxArgs: many, operands: []completer{completeFiles},
		run: func(in *invocation) error {
			request := turnlog.ForgetRequest{Paths: in.paths(in.operands), Lift: in.flags.Bool("lift")}
			result, err := call(in, turnlog.Service.Forget, request)
			if err != nil {
				return err
			}
			if request.Lift {
				return report(in, result, result.Warnings, render.View.Lifted)
			}
			return report(in, result, result.Warnings, render.View.Forgot)
		},
	}
}
