package cli

import (
	"cmp"
	"strings"
	"time"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/hooks"
	"github.com/undo-engine/undo/cli/install"
	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

func statusCommand() *command {
	return &command{
		name: "status", group: groupRead,
		summary:  "show what is covered, and what is not recorded yet",
		examples: "undo status",
		flags:    []urfave.Flag{verboseFlag()},
		run: func(in *invocation) error {
			result, err := call(in, turnlog.Service.Status, turnlog.StatusRequest{})
			if err != nil {
				return err
			}
			return report(in, withAgents(result, in.ws), result.Warnings, layOutStatus)
		},
	}
}

// statusResult is the engine's status, and whether the agents are reporting to it.
type statusResult struct {
	turnlog.StatusResult
	Agents []agentStatus `json:"agents"`
}

type agentStatus struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Wired lists the settings that hold the hooks: "project", "user" or both.
	Wired        []install.Scope `json:"wired"`
	LastReported time.Time       `json:"last_reported,omitzero"`
	// Problem is why the agent's turns are not being recorded.
	Problem string `json:"problem,omitempty"`
}

// withAgents adds each agent that is wired, or has reported and no longer is.
func withAgents(status turnlog.StatusResult, ws workspace.Workspace) statusResult {
	result := statusResult{StatusResult: status, Agents: []agentStatus{}}
	for _, agent := range install.Agents() {
		state := agent.Inspect(ws)
		last, reported := hooks.LastReport(ws, agent.Name)
		if len(state.Scopes) == 0 && !reported {
			continue
		}
		if len(state.Scopes) == 0 {
			state.Problem = cmp.Or(state.Problem, `its hooks are gone; run "undo install `+agent.Name+`"`)
		}
		result.Agents = append(result.Agents, agentStatus{
			Name: agent.Name, Title: agent.Title, Wired: append([]install.Scope{}, state.Scopes...),
			LastReported: last.Time, Problem: cmp.Or(state.Problem, last.Problem),
		})
	}
	return result
}

func layOutStatus(v render.View, r statusResult) render.Page {
	p := v.Status(r.StatusResult)
	p.Add()
	if len(r.Agents) == 0 {
		return append(p, v.Suggestion("No agent is wired. To record their turns", "install")...)
	}
	p.Add(render.Bold.Text("Agents:"))
	var rows [][]render.Line
	for _, agent := range r.Agents {
		var scopes []string
		for _, scope := range agent.Wired {
			scopes = append(scopes, string(scope))
		}
		wired := render.Red.Text("not wired")
		if len(scopes) > 0 {
			wired = render.Plain.Text("wired (" + strings.Join(scopes, ", ") + ")")
		}
		reported := render.Yellow.Text("has not reported yet")
		if !agent.LastReported.IsZero() {
			reported = render.Plain.Text("last reported " + render.Age(agent.LastReported))
		}
		rows = append(rows, render.Cells(render.Plain.Text(agent.Title), wired, reported))
	}
	p.AddTable(2, rows)
	for _, agent := range r.Agents {
		if agent.Problem != "" {
			p.Add(render.Red.Text(agent.Title+" is not protected: "), render.Plain.Text(agent.Problem))
		}
	}
	return p
}
