package cli

import (
	"context"
	"errors"
	"os"
	"strconv"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

func dryRunFlag() urfave.Flag { return boolFlag("dry-run", "show the plan and change nothing") }

func overwriteFlag() urfave.Flag {
	return boolFlag("force", "put files back whole, over any later edits", "f")
}

func revertCommand() *command {
	return &command{
		name: "revert", group: groupRestore, usage: "[TURN | TURN.. | CHANGE] [-- PATH...]",
		summary: "take back one turn, and keep all other work",
		details: `A file that was edited since is merged line by line. If the edits clash, the
file is left as it is and reported. The revert is itself a turn, so a second
bare revert takes back the first.`,
		examples: `undo revert                      # the latest turn
undo revert 14 --dry-run
undo revert 14 -- src/main.go    # only this file of turn 14
undo revert 14.2                 # one change, as undo show lists them
undo revert 14.. --session s1    # all that s1 did from turn 14 on`,
		flags: []urfave.Flag{
			dryRunFlag(),
			overwriteFlag(),
			boolFlag("unsure", "include changes that may be somebody else's"),
			boolFlag("outside", "include changes outside the workspace"),
			valueFlag("session", "take back only turns of session `S`"),
			verboseFlag(),
		},
		maxArgs: 1, operands: []completer{completeRefs}, tail: tailPaths,
		run: func(in *invocation) error {
			return in.revert(turnlog.RevertRequest{
				Ref: in.operand(0), Session: in.flags.String("session"), Paths: in.paths(in.rest),
				DryRun: in.flags.Bool("dry-run"), Force: in.flags.Bool("force"),
				Unsure: in.flags.Bool("unsure"), Outside: in.flags.Bool("outside"),
			})
		},
	}
}

func (in *invocation) revert(request turnlog.RevertRequest) error {
	result, err := call(in, turnlog.Service.Revert, request)
	return in.reportRestore(render.Reverted(request, result), err)
}

func checkoutCommand() *command {
	return &command{
		name: "checkout", group: groupRestore, usage: "REF [-- PATH...]",
		summary: "put the whole workspace back as it was",
		details: `Everything since is taken back, your own edits included, and saved for undo
redo. With paths, only those go back.`,
		examples: `undo checkout turn               # drop what is not recorded yet
undo checkout turn~1             # as it was before the latest turn
undo checkout 14 --dry-run       # as turn 14 left it
undo checkout green -- src/`,
		flags: []urfave.Flag{
			dryRunFlag(),
			boolFlag("force", "go on even if another folder has taken the workspace's place", "f"),
			walkSessionFlag(), verboseFlag(),
		},
		minArgs: 1, maxArgs: 1, operands: []completer{completeRefs}, tail: tailPaths,
		run: func(in *invocation) error {
			return in.checkout(turnlog.CheckoutRequest{
				Ref: in.operand(0), Session: in.flags.String("session"), Paths: in.paths(in.rest),
				DryRun: in.flags.Bool("dry-run"), Force: in.flags.Bool("force"),
			})
		},
	}
}

func (in *invocation) checkout(request turnlog.CheckoutRequest) error {
	result, err := call(in, turnlog.Service.Checkout, request)
	return in.reportRestore(render.CheckedOut(request, result), err)
}

func redoCommand() *command {
	return &command{
		name: "redo", group: groupRestore,
		summary:  "take back the latest revert or checkout",
		details:  "Edits made since are kept, as in a revert. Repeat it for the restore before.",
		examples: "undo redo",
		flags: []urfave.Flag{
			dryRunFlag(),
			overwriteFlag(),
			valueFlag("session", "consider only the restores made for session `S`"),
			verboseFlag(),
		},
		run: func(in *invocation) error {
			result, err := call(in, turnlog.Service.Redo, turnlog.RedoRequest{
				Session: in.flags.String("session"), DryRun: in.flags.Bool("dry-run"), Force: in.flags.Bool("force"),
			})
			return in.reportRestore(render.Redone(result), err)
		},
	}
}

// reportRestore prints the outcome of any restore, and sets the exit code.
func (in *invocation) reportRestore(restore render.Restore, err error) error {
	if errors.Is(err, context.Canceled) {
		return &turnlog.Error{Code: codeInterrupted, Message: "interrupted", Hint: "if the restore had begun, `undo log --all` lists it and `undo redo` takes it back"}
	}
	if err != nil {
		return err
	}
	in.restored = !restore.DryRun && restore.Writes() > 0
	if restore.Incomplete {
		in.exit = exitPartial
	}
	if in.json {
		return in.printJSON(restore.RestoreResult)
	}
	page := append(in.view().Restore(restore), in.missingAfter(restore)...)
	if _, err := os.Getwd(); err != nil && in.restored && !in.flags.IsSet("C") {
		if _, err := os.Stat(in.dir); err == nil {
			page.Add(render.Plain.Text("Your shell is still in the deleted folder: "), render.Cyan.Text(render.Shell("cd", in.dir)))
		}
	}
	in.stdout.Print(page)
	in.warn(restore.Warnings...)
	return nil
}

// numberOf returns the one ref of a turn that never comes to mean another.
func numberOf(turn turnlog.Turn) string { return strconv.Itoa(turn.Number) }
