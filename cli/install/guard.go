package install

import (
	"context"
	"fmt"
	"slices"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// Guard returns an engine whose restores warn when they take undo's hooks out
// of an agent's settings. Those are files of the workspace like any other, so
// going back to before "undo install" would end protection without a sign.
func Guard(engine turnlog.Service, ws workspace.Workspace) turnlog.Service { return guard{engine, ws} }

type guard struct {
	turnlog.Service
	ws workspace.Workspace
}

func (g guard) Checkout(ctx context.Context, request turnlog.CheckoutRequest) (turnlog.RestoreResult, error) {
	return g.watch(func() (turnlog.RestoreResult, error) { return g.Service.Checkout(ctx, request) })
}

func (g guard) Revert(ctx context.Context, request turnlog.RevertRequest) (turnlog.RestoreResult, error) {
	return g.watch(func() (turnlog.RestoreResult, error) { return g.Service.Revert(ctx, request) })
}

func (g guard) Redo(ctx context.Context, request turnlog.RedoRequest) (turnlog.RestoreResult, error) {
	return g.watch(func() (turnlog.RestoreResult, error) { return g.Service.Redo(ctx, request) })
}

// watch only reads the settings beforehand. Parsing them would slow every
// restore, and few change them.
func (g guard) watch(restore func() (turnlog.RestoreResult, error)) (turnlog.RestoreResult, error) {
	agents := Agents()
	files, before := make([]file, len(agents)), make([]content, len(agents))
	for i, agent := range agents {
		files[i] = agent.hookFile(Project, g.ws)
		before[i], _ = readContent(files[i].path) // the agent cannot read it either
	}
	result, err := restore()
	for i, agent := range agents {
		if !before[i].exists {
			continue
		}
		path, _ := workspace.Within(g.ws.Root, workspace.Resolve(files[i].path))
		written := slices.ContainsFunc(result.Files, func(f turnlog.RestoredFile) bool { return f.Path == path && f.Action.Wrote() })
		if !written || !files[i].wiredBy(before[i]) {
			continue
		}
		if result.DryRun {
			result.Warnings = append(result.Warnings, fmt.Sprintf(
				"This would change %s, which holds undo's hooks for %s. Afterwards, run `undo install %s`.", path, agent.Title, agent.Name))
		} else if after, _ := readContent(files[i].path); !files[i].wiredBy(after) {
			result.Warnings = append(result.Warnings, fmt.Sprintf(
				"This restore took undo's hooks for %s out of %s. To protect its turns again, run `undo install %s`.", agent.Title, path, agent.Name))
		}
	}
	return result, err
}

// wiredBy reports whether the file, with that content, has all of undo's hooks.
func (f file) wiredBy(c content) bool {
	found, _ := f.format.(hookFormat).inspect(c.text)
	return found.program != "" && len(found.lacks) == 0
}
