// Package install wires undo into the settings of coding agents, and takes it
// out again, leaving every other byte of those files as it was. Start at [Add];
// [Agent.Inspect] reports what is wired, and [Guard] keeps a restore from
// unwiring it unnoticed.
package install

import (
	"errors"
	"fmt"
	"os"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// file is one of an agent's settings files.
type file struct {
	path   string
	holds  string
	format format
}

// What undo puts in a file.
const (
	holdsHooks  = "hooks"
	holdsServer = "MCP server"
	holdsBoth   = "hooks and MCP server"
)

// format edits the text of one kind of file. Both methods return text that
// needs no edit as it is. In blanks, add notes what remove must know to give
// back the same bytes.
type format interface {
	add(text string, undo program, blanks map[string]string) (string, error)
	remove(text string, blanks map[string]string) (string, error)
}

// Plan is the edits of an install or an uninstall. Making one changes nothing.
type Plan struct {
	Agents []AgentPlan `json:"agents"`
}

// AgentPlan is one agent's part of a [Plan].
type AgentPlan struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	Files []Edit `json:"files"`
	// Steps are what the person must still do.
	Steps []string `json:"steps,omitempty"`
}

// Action is what an edit does to its file.
type Action string

// The actions of an edit.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Removed   Action = "removed"
	Unchanged Action = "unchanged"
)

// Edit is the change to one file.
type Edit struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Holds says what undo puts in the file.
	Holds string `json:"holds"`

	before, after content
	receipt       receipt
}

// Add plans to wire the undo binary at the given path into the agents.
func Add(ws workspace.Workspace, scope Scope, agents []Agent, binary string) (Plan, error) {
	undo := programFor(binary)
	plan, err := makePlan(ws, scope, agents, func(f file, edit *Edit) (err error) {
		edit.receipt.renew(f, edit.before)
		edit.after.exists = true
		edit.after.text, err = f.format.add(edit.before.text, undo, edit.receipt.Blanks)
		return err
	})
	for i := range plan.Agents {
		plan.Agents[i].Steps = agents[i].steps(scope)
		if obstacle := agents[i].obstacle(ws); obstacle != "" {
			plan.Agents[i].Steps = append(plan.Agents[i].Steps, "Fix this first: "+obstacle+".")
		}
	}
	return plan, err
}

// Remove plans to take undo out of the agents' settings.
func Remove(ws workspace.Workspace, scope Scope, agents []Agent) (Plan, error) {
	return makePlan(ws, scope, agents, func(f file, edit *Edit) (err error) {
		edit.receipt.spent = true
		edit.after.text, err = f.format.remove(edit.before.text, edit.receipt.Blanks)
		if edit.after.text != edit.before.text && edit.after.text == "" {
			edit.after.exists = edit.receipt.Existed
		}
		return err
	})
}

func makePlan(ws workspace.Workspace, scope Scope, agents []Agent, change func(file, *Edit) error) (Plan, error) {
	if ws.Home.User == "" {
		return Plan{}, &turnlog.Error{Code: turnlog.CodeFailed, Message: "cannot find the home directory", Hint: "set HOME"}
	}
	var plan Plan
	for _, agent := range agents {
		part := AgentPlan{Name: agent.Name, Title: agent.Title}
		for _, f := range agent.filesIn(scope, ws) {
			edit := Edit{Path: f.path, Holds: f.holds, receipt: loadReceipt(ws, scope, f.path)}
			var err error
			if edit.before, err = readContent(f.path); err == nil {
				edit.after = edit.before
				err = change(f, &edit)
			}
			if err == nil && edit.after != edit.before && edit.before.mode&0o200 == 0 {
				err = errors.New("it is read-only")
			}
			if err != nil {
				return Plan{}, &turnlog.Error{
					Code:    turnlog.CodeFailed,
					Message: fmt.Sprintf("cannot edit %q: %v; nothing was changed", f.path, err),
					Hint:    "fix that file and retry, or name another agent",
				}
			}
			edit.Action = actionBetween(edit.before, edit.after)
			part.Files = append(part.Files, edit)
		}
		plan.Agents = append(plan.Agents, part)
	}
	return plan, nil
}

func actionBetween(before, after content) Action {
	switch {
	case before == after:
		return Unchanged
	case !before.exists:
		return Created
	case !after.exists:
		return Removed
	}
	return Updated
}

// Apply makes the edits and counts the files that it changed. Each is replaced
// in one step, and repeating the command after a failure finishes the job.
func (p Plan) Apply() (edited int, err error) {
	for _, agent := range p.Agents {
		for _, edit := range agent.Files {
			if edit.Action == Unchanged {
				continue
			}
			if err := edit.apply(); err != nil {
				return edited, &turnlog.Error{
					Code:    turnlog.CodeFailed,
					Message: fmt.Sprintf("cannot write %q: %v", edit.Path, err),
					Hint:    "fix the cause and repeat the command, which keeps the files that are done",
				}
			}
			edited++
		}
	}
	return edited, nil
}

func (e Edit) apply() error {
	// A running agent rewrites its own files.
	if now, err := readContent(e.Path); err != nil || now != e.before {
		return errors.Join(err, errors.New("it has just changed"))
	}
	if e.Action == Removed {
		if err := os.Remove(workspace.Resolve(e.Path)); err != nil {
			return err
		}
		e.receipt.removeMadeDirs(e.Path)
	} else if err := e.after.write(e.Path); err != nil {
		return err
	}
	return e.receipt.settle()
}
