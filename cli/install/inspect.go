package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// wiring is what a file says about undo's hooks.
type wiring struct {
	// program is what the hooks run, or empty if there are none.
	program program
	// lacks lists the events that have no hook.
	lacks []string
	// disabledBy is a setting that switches all hooks off.
	disabledBy string
	bom        bool
}

// hookFormat is the format of a file that holds hooks.
type hookFormat interface {
	inspect(text string) (wiring, error)
}

func (a Agent) hookFile(scope Scope, ws workspace.Workspace) file { return a.filesIn(scope, ws)[0] }

func (f file) inspect() (wiring, error) {
	content, err := readContent(f.path)
	if err != nil {
		return wiring{}, err
	}
	found, err := f.format.(hookFormat).inspect(content.text)
	found.bom = content.bom
	return found, err
}

// State says whether an agent's settings hold undo's hooks.
type State struct {
	// Scopes is empty if the agent is not wired.
	Scopes []Scope
	// Problem is why the hooks will not all run, if the settings show that.
	Problem string
}

// Inspect reads the agent's settings, for the workspace and for the user.
func (a Agent) Inspect(ws workspace.Workspace) State {
	var state State
	works := false
	for _, scope := range []Scope{Project, User} {
		f := a.hookFile(scope, ws)
		found, err := f.inspect()
		switch {
		case err != nil:
			state.Problem = fmt.Sprintf("cannot read %q: %v", f.path, err)
			continue
		case found.program == "":
			continue
		case !found.program.runs():
			state.Problem = fmt.Sprintf("its hooks run %q, which is not found", found.program)
		case len(found.lacks) > 0:
			state.Problem = fmt.Sprintf("%q has no hook for %s", f.path, strings.Join(found.lacks, ", "))
		default:
			works = true
		}
		state.Scopes = append(state.Scopes, scope)
	}
	if works {
		state.Problem = a.obstacle(ws)
	}
	return state
}

// obstacle says what, in the person's part of the settings, keeps the agent
// from running the hooks.
func (a Agent) obstacle(ws workspace.Workspace) string {
	for _, scope := range []Scope{Project, User} {
		f := a.hookFile(scope, ws)
		switch found, _ := f.inspect(); {
		case found.disabledBy != "":
			return fmt.Sprintf("%s in %q switches all hooks off", found.disabledBy, f.path)
		case found.bom && !a.readsBOM:
			return fmt.Sprintf("%s cannot read %q until it is saved without a byte order mark (BOM)", a.Title, f.path)
		}
	}
	return ""
}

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
