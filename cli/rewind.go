package cli

import (
	"github.com/undo-engine/undo/cli/picker"
	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

func rewindCommand() *command {
	return &command{
		name: "rewind", group: groupRestore,
		summary: "browse the turns full-screen, and pick one to take back",
		details: `Pick a turn, a way back and the files, then confirm the plan. Nothing changes
before that. The bottom line of the screen names the keys.`,
		examples: "undo rewind",
		run:      rewind,
	}
}

func rewind(in *invocation) error {
	if in.json || !in.stdout.CanAsk() {
		return usageError("in a script, use `undo log`, then `undo revert` or `undo checkout`", "undo rewind needs a terminal")
	}
	log, err := call(in, turnlog.Service.Log, turnlog.LogRequest{})
	if err != nil {
		return err
	}
	if len(log.Turns) == 0 {
		return report(in, log, log.Warnings, render.View.Log)
	}
	choice, err := picker.Pick(in.ctx, log, in.connect)
	in.warn(log.Warnings...)
	switch {
	case err != nil:
		return err
	case choice == nil:
		return in.say(nil, "Nothing was changed.")
	case choice.GoBack:
		return in.checkout(choice.Checkout())
	}
	return in.revert(choice.Revert())
}
