package cli

import (
	"os"
	"path/filepath"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/hooks"
	"github.com/undo-engine/undo/cli/install"
	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

func installFlags() []urfave.Flag {
	return []urfave.Flag{
		boolFlag("user", "edit your own settings, which hold for every project"),
		boolFlag("dry-run", "show which files would change, and change nothing"),
	}
}

func installCommand() *command {
	return &command{
		name: "install", group: groupAgents, usage: "[AGENT] [--user] [--dry-run]",
		summary: "record every turn of your coding agents",
		details: `Adds hooks and the MCP server to the settings of each agent that is found, or
of AGENT: ` + agentNames + `. Everything else in those files
stays as it is. Then it takes the first snapshot.`,
		examples: `undo install
undo install codex --user`,
		flags:   installFlags(),
		maxArgs: 1, operands: []completer{completeAgents},
		run: installAgents,
	}
}

func uninstallCommand() *command {
	return &command{
		name: "uninstall", group: groupAgents, usage: "[AGENT] [--user] [--dry-run]",
		summary: "take undo out of your coding agents' settings",
		details: `Removes exactly what install added. The history stays.`,
		examples: `undo uninstall
undo uninstall gemini --user`,
		flags:   installFlags(),
		maxArgs: 1, operands: []completer{completeAgents},
		run: uninstallAgents,
	}
}

// installResult is the outcome of install and uninstall.
type installResult struct {
	turnlog.Notices
	Scope  install.Scope `json:"scope"`
	DryRun bool          `json:"dry_run,omitempty"`
	install.Plan
	// Coverage is set if install has stored the workspace.
	Coverage *turnlog.Coverage `json:"coverage,omitempty"`
}

// selection reads what install and uninstall act on. Without a name, that is
// the fallback.
func (in *invocation) selection(fallback []install.Agent) (installResult, []install.Agent, error) {
	result := installResult{Notices: turnlog.Notices{Root: in.ws.Root}, Scope: install.Project, DryRun: in.flags.Bool("dry-run")}
	if in.flags.Bool("user") {
		result.Scope = install.User
	} else if in.ws.Unbounded() {
		return result, nil, usageError("run it in a project, or add --user for all projects", "%q is not a project", in.ws.Root)
	}
	if len(in.operands) == 0 {
		return result, fallback, nil
	}
	agent, ok := install.Named(in.operand(0))
	if !ok {
		return result, nil, usageError("name "+agentNames+`; any other agent can use "undo run" or "undo begin"`, "unknown agent %q", in.operand(0))
	}
	return result, []install.Agent{agent}, nil
}

func installAgents(in *invocation) error {
	result, agents, err := in.selection(install.Present(in.ws))
	if err != nil {
		return err
	}
	if len(agents) == 0 {
		return &turnlog.Error{
			Code: turnlog.CodeFailed, Message: "found no agent on the PATH, and no agent's settings",
			Hint: "name one to wire it anyway: " + agentNames,
		}
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	if result.Plan, err = install.Add(in.ws, result.Scope, agents, binary); err != nil {
		return err
	}
	if result.DryRun {
		return report(in, result, nil, layOutInstall)
	}
	if err := in.applyPlan(result.Plan); err != nil {
		return err
	}
	// With --user the current directory may be any folder at all.
	if _, err := os.Lstat(filepath.Join(in.ws.Root, ".git")); result.Scope == install.Project || err == nil && !in.ws.Unbounded() {
		in.storeWorkspace(&result)
	}
	return report(in, result, result.Warnings, layOutInstall)
}

func (in *invocation) applyPlan(plan install.Plan) error {
	edited, err := plan.Apply()
	if err != nil && edited > 0 {
		in.exit = exitPartial
	}
	return err
}

// storeWorkspace spares the first prompt the wait for a first snapshot. It
// comes after the edits, so that going back to it keeps the hooks.
func (in *invocation) storeWorkspace(result *installResult) {
	log, err := call(in, turnlog.Service.Log, turnlog.LogRequest{Limit: 1, All: true})
	if err == nil && len(log.Turns) > 0 {
		// A snapshot would own the edits, and "undo" would then take them back.
		var warmed turnlog.WarmResult
		if warmed, err = call(in, turnlog.Service.Warm, turnlog.WarmRequest{}); err == nil {
			result.Warnings, result.Coverage = warmed.Warnings, &warmed.Coverage
		}
	} else {
		var first turnlog.RecordResult
		first, err = call(in, turnlog.Service.Snapshot, turnlog.SnapshotRequest{Label: "undo install"})
		result.Warnings, result.Coverage = first.Warnings, first.Coverage
	}
	if err != nil {
		in.exit = exitPartial
		result.Warnings = append(result.Warnings, "The agents are wired, but the first snapshot failed: "+hooks.Describe(err))
	}
}

func uninstallAgents(in *invocation) error {
	result, agents, err := in.selection(install.Agents())
	if err != nil {
		return err
	}
	if result.Plan, err = install.Remove(in.ws, result.Scope, agents); err != nil {
		return err
	}
	if !result.DryRun {
		if err := in.applyPlan(result.Plan); err != nil {
			return err
		}
	}
	for _, agent := range agents {
		switch scopes := agent.Inspect(in.ws).Scopes; {
		case result.Scope == install.Project && slices.Contains(scopes, install.User):
			result.Warnings = append(result.Warnings, agent.Title+` is still wired for all projects; "undo uninstall --user" takes that out.`)
		case result.Scope == install.User && slices.Contains(scopes, install.Project):
			result.Warnings = append(result.Warnings, agent.Title+` is still wired for this project; "undo uninstall" takes that out.`)
		}
		if !result.DryRun && result.Scope == install.Project {
			hooks.ForgetReport(in.ws, agent.Name) // or status would call this a loss of protection
		}
	}
	return report(in, result, result.Warnings, layOutUninstall)
}

func layOutInstall(v render.View, r installResult) render.Page {
	var p render.Page
	for _, agent := range r.Agents {
		r.addEdits(&p, agent.Title, agent.Files)
		for _, step := range agent.Steps {
			p.Add(render.Yellow.Text("  To do: "), render.Plain.Text(step))
		}
		p.Add()
	}
	if r.DryRun {
		p.Addf("This was a dry run. Nothing was changed.")
		return p
	}
	if r.Coverage != nil {
		p = append(p, v.Watching(turnlog.WarmResult{Notices: r.Notices, Coverage: *r.Coverage})...)
	}
	p = append(p, v.Suggestion("To see that the agents report", "status")...)
	return append(p, v.Suggestion("To take a turn back", "revert")...)
}

func layOutUninstall(_ render.View, r installResult) render.Page {
	var p render.Page
	for _, agent := range r.Agents {
		edits := slices.DeleteFunc(slices.Clone(agent.Files), func(e install.Edit) bool { return e.Action == install.Unchanged })
		if len(edits) > 0 {
			r.addEdits(&p, agent.Title, edits)
			p.Add()
		}
	}
	switch {
	case len(p) == 0:
		p.Addf("Nothing to take out: undo is not in the %s's settings.", r.Scope)
	case r.DryRun:
		p.Addf("This was a dry run. Nothing was changed.")
	default:
		p.Addf("The history stays; `undo workspaces` can remove it.")
	}
	return p
}

func (r installResult) addEdits(p *render.Page, title string, edits []install.Edit) {
	p.Add(render.Bold.Text(title))
	var rows [][]render.Line
	for _, edit := range edits {
		action := render.Green.Text(string(edit.Action))
		if edit.Action == install.Unchanged {
			action = render.Dim.Text(string(edit.Action))
		} else if r.DryRun {
			action = render.Green.Text("would be " + string(edit.Action))
		}
		below, inside := workspace.Within(r.Root, edit.Path)
		if !inside {
			below = edit.Path
		}
		rows = append(rows, render.Cells(action, render.Plain.Text(render.Path(below)), render.Dim.Text(edit.Holds)))
	}
	p.AddTable(2, rows)
}
