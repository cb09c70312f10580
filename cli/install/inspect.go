package install

import (
	"fmt"
	"strings"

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
