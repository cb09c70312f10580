package cli

import (
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

func undoCommand() *command {
	return &command{
		name: "undo", usage: "[COMMAND] [FLAGS]",
		summary: "take back what an agent or a command did to your files",
		details: `A turn is one prompt to an agent, one command or one snapshot. On its own, undo
shows how it would take back the latest turn, and asks. Every way back saves
the files that it replaces, and undo redo returns them.`,
		examples: `undo run -- ./risky.sh           # record a command
undo                             # take back the latest turn
undo revert 14                   # take back turn 14 and keep the rest
undo checkout turn~2             # go back to before the last two turns`,
		flags: []urfave.Flag{dryRunFlag(), verboseFlag(), boolFlag("version", "print the version")},
		scope: scopeNone,
		run: func(in *invocation) error {
			if in.flags.Bool("version") {
				return in.say(map[string]string{"version": version()}, "undo %s", version())
			}
			if err := in.locate(); err != nil {
				return err
			}
			return undoLatest(in)
		},
	}
}

// undoLatest plans, asks and reverts. It reverts by number, since another turn
// may be recorded while the person thinks.
func undoLatest(in *invocation) error {
	pending := turnlog.RevertRequest{Pending: true, DryRun: true}
	planned, err := call(in, turnlog.Service.Revert, pending)
	if err != nil {
		return err
	}
	plan := render.Reverted(pending, planned)
	if in.json || len(plan.Targets) == 0 {
		return in.reportRestore(plan, nil)
	}
	request := turnlog.RevertRequest{Ref: numberOf(plan.Targets[0])}
	unsure := len(plan.Needing("unsure"))
	if idle := plan.Writes() == 0 && unsure == 0; idle || in.flags.Bool("dry-run") || !in.stdout.CanAsk() {
		next := in.view().Suggestion("To do it", "revert "+request.Ref)
		if idle { // and it would be offered again and again
			next = in.view().Suggestion("To pick another turn", "rewind")
		}
		err := in.reportRestore(plan, nil)
		in.stdout.Print(append(next, in.missingNow()...))
		return err
	}

	in.stdout.Print(append(in.view().Plan(plan), in.missingNow()...))
	in.warn(plan.Warnings...)
	agreed := false
	if plan.Writes() > 0 {
		if agreed, err = in.stdout.Ask(in.ctx, "Take back turn "+request.Ref+"?"); err != nil {
			return err
		}
	}
	if unsure > 0 && (agreed || plan.Writes() == 0) {
		question := fmt.Sprintf("Include %s that somebody else may have changed?", render.Count(unsure, "file"))
		if request.Unsure, err = in.stdout.Ask(in.ctx, question); err != nil {
			return err
		}
	}
	if !agreed && !request.Unsure {
		return in.say(nil, "Nothing was changed.")
	}
	return in.revert(request)
}
