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

func (g guard) watch(restore func() (turnlog.RestoreResult, error)) (turnlog.RestoreResult, error) {
	wired := slices.DeleteFunc(Agents(), func(a Agent) bool { return !a.wiredInProject(g.ws) })
	result, err := restore()
	for _, agent := range wired {
		path, _ := workspace.Within(g.ws.Root, workspace.Resolve(agent.hookFile(Project, g.ws).path))
		switch {
		case !slices.ContainsFunc(result.Files, func(f turnlog.RestoredFile) bool { return f.Path == path && f.Action.Wrote() }):
		case result.DryRun:
			result.Warnings = append(result.Warnings, fmt.Sprintf(
				"This would change %s, which holds undo's hooks for %s. Afterwards, run `undo install %s`.", path, agent.Title, agent.Name))
		case !agent.wiredInProject(g.ws):
			result.Warnings = append(result.Warnings, fmt.Sprintf(
				"This restore took undo's hooks for %s out of %s. To protect its turns again, run `undo install %s`.", agent.Title, path, agent.Name))
		}
	}
	return result, err
}

func (a Agent) wiredInProject(ws workspace.Workspace) bool {
	found, _ := a.hookFile(Project, ws).inspect()
	return found.program != "" && len(found.lacks) == 0
}
