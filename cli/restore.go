package cli

import (
	"context"
	"errors"
	"fmt"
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
	unsure := len(plan.Needing("unsure"))
	if len(plan.Targets) == 0 || plan.Writes() == 0 && unsure == 0 {
		return in.reportRestore(plan, nil)
	}
	request := turnlog.RevertRequest{Ref: numberOf(plan.Targets[0])}
	if in.json || in.flags.Bool("dry-run") || !in.stdout.CanAsk() {
		err := in.reportRestore(plan, nil)
		if !in.json {
			in.stdout.Print(in.view().Suggestion("To do it", "revert "+request.Ref))
		}
		return err
	}

	in.stdout.Print(in.view().Plan(plan))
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
		return in.explainPathAsRef(err)
	}
	in.restored = !restore.DryRun && restore.Writes() > 0
	if restore.Incomplete {
		in.exit = exitPartial
	}
	if in.json {
		return in.printJSON(restore.RestoreResult)
	}
	page := in.view().Restore(restore)
	if _, err := os.Getwd(); err != nil && in.restored && !in.flags.IsSet("C") {
		if _, err := os.Stat(in.dir); err == nil {
			page.Add(render.Plain.Text("Your shell is still in the deleted folder: "), render.Cyan.Text(render.Shell("cd", in.dir)))
		}
	}
	in.stdout.Print(page)
	in.warn(restore.Warnings...)
	return nil
}

// explainPathAsRef helps somebody who left out the "--" before a path.
func (in *invocation) explainPathAsRef(err error) error {
	failure, ok := errors.AsType[*turnlog.Error](err)
	if !ok || failure.Code != turnlog.CodeUnknownRef && failure.Code != turnlog.CodeUsage {
		return err
	}
	for _, operand := range in.operands {
		if _, err := os.Lstat(in.absolute(operand)); err == nil {
			failure.Hint = "paths go after --, as in: " + in.command.synopsis()
		}
	}
	return failure
}

// numberOf returns the one ref of a turn that never comes to mean another.
func numberOf(turn turnlog.Turn) string { return strconv.Itoa(turn.Number) }
