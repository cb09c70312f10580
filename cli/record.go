package cli

import (
	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

func messageFlag() urfave.Flag { return valueFlag("message", "label the turn with `TEXT`", "m") }

func snapshotCommand() *command {
	return &command{
		name: "snapshot", group: groupRecord, usage: "[-m TEXT] [--tag NAME]",
		summary: "record the workspace as it is now",
		details: `The snapshot is a turn that owns every difference since the latest turn or
restore. The first one makes the store, outside the workspace.`,
		examples: `undo snapshot
undo snapshot -m "tests pass" --tag green`,
		flags: []urfave.Flag{messageFlag(), valueFlag("tag", "name the turn `NAME`, and keep it through gc")},
		run: func(in *invocation) error {
			result, err := call(in, turnlog.Service.Snapshot, turnlog.SnapshotRequest{
				Label: in.flags.String("message"), Tag: in.flags.String("tag"),
			})
			if err != nil {
				return err
			}
			return report(in, result, result.Warnings, render.View.Recorded)
		},
	}
}

func tagCommand() *command {
	return &command{
		name: "tag", group: groupRecord, usage: "NAME [TURN]",
		summary: "name a turn, and keep it through gc",
		examples: `undo tag green
undo tag before-upgrade 14
undo tag --delete green`,
		flags: []urfave.Flag{
			boolFlag("force", "move a tag that already names another turn", "f"),
			boolFlag("delete", "remove the tag", "d"),
		},
		minArgs: 1, maxArgs: 2, operands: []completer{completeTags, completeRefs},
		run: func(in *invocation) error {
			request := turnlog.TagRequest{
				Name: in.operand(0), Ref: in.operand(1), Force: in.flags.Bool("force"), Delete: in.flags.Bool("delete"),
			}
			layout := render.View.Tagged
			if request.Delete {
				if request.Ref != "" {
					return usageError("usage: undo tag --delete NAME", "unexpected argument %q", request.Ref)
				}
				layout = render.View.Untagged
			}
			result, err := call(in, turnlog.Service.Tag, request)
			if err != nil {
				return err
			}
			return report(in, result, result.Warnings, layout)
		},
	}
}
