package cli

import (
	"cmp"
	"fmt"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
)

func workspacesCommand() *command {
	return &command{
		name: "workspaces", group: groupUpkeep,
		summary:  "list the folders that have a history, with sizes",
		examples: "undo workspaces",
		scope:    scopeNone,
		paged:    true,
		run:      listWorkspaces,
		subcommands: []*command{{
			name: "attach", usage: "OLD [NEW]",
			summary:  "carry a history over to a folder that was moved",
			details:  "NEW is the current workspace unless it is given.",
			examples: "undo workspaces attach ~/old-name ~/new-name",
			minArgs:  1, maxArgs: 2, operands: []completer{completeWorkspaces, completeFiles},
			run: attachWorkspace,
		}, {
			name: "remove", usage: "DIR [--force]",
			summary:  "delete a folder's whole history",
			details:  "This cannot be taken back. The folder itself is untouched.",
			examples: "undo workspaces remove ~/old-project",
			flags:    []urfave.Flag{boolFlag("force", "do not ask", "f")},
			minArgs:  1, maxArgs: 1, operands: []completer{completeWorkspaces},
			run: removeWorkspace,
		}},
	}
}

func listWorkspaces(in *invocation) error {
	home, err := workspace.DefaultHome()
	if err != nil {
		return err
	}
	list, err := home.List()
	if err != nil {
		return err
	}
	return report(in, render.Workspaces{Workspaces: list}, nil, render.View.Workspaces)
}

// recorded returns the workspace at dir, which must have a history.
func (in *invocation) recorded(dir string) (workspace.Workspace, error) {
	ws, err := in.ws.Home.At(in.absolute(dir))
	if err == nil && !ws.HasStore() {
		err = &turnlog.Error{Code: turnlog.CodeNoHistory, Message: fmt.Sprintf("%q has no history", ws.Root), Hint: "`undo workspaces` lists the folders that have one"}
	}
	return ws, err
}

func attachWorkspace(in *invocation) error {
	from, err := in.recorded(in.operand(0))
	if err != nil {
		return err
	}
	to, err := in.ws.Home.At(in.absolute(cmp.Or(in.operand(1), in.ws.Root)))
	if err != nil {
		return err
	}
	if _, err := resident.Stop(in.ctx, from); err != nil {
		return err
	}
	if err := turnlog.Attach(in.ctx, from, to); err != nil {
		return err
	}
	return in.say(map[string]string{"root": to.Root, "from": from.Root},
		"The history of %s now belongs to %s", render.Path(from.Root), render.Path(to.Root))
}

func removeWorkspace(in *invocation) error {
	ws, err := in.recorded(in.operand(0))
	if err != nil {
		return err
	}
	if !in.flags.Bool("force") {
		if in.json || !in.stdout.CanAsk() {
			return usageError("add --force to go ahead", "this would delete the whole history of %q for good", ws.Root)
		}
		agreed, err := in.stdout.Ask(in.ctx, "Delete the whole history of "+render.Path(ws.Root)+" for good?")
		if err != nil {
			return err
		}
		if !agreed {
			return in.say(nil, "Nothing was changed.")
		}
	}
	if _, err := resident.Stop(in.ctx, ws); err != nil {
		return err
	}
	if err := turnlog.Remove(in.ctx, ws); err != nil {
		return err
	}
	return in.say(map[string]any{"root": ws.Root, "removed": true}, "Deleted the history of %s", render.Path(ws.Root))
}
