package cli

import (
	"errors"
	"os"

	"github.com/undo-engine/undo/cli/hooks"
	"github.com/undo-engine/undo/cli/install"
	"github.com/undo-engine/undo/cli/mcp"
	"github.com/undo-engine/undo/cli/terminal"
)

const agentNames = "claude, codex, gemini or opencode"

func completeAgents(*invocation, commandLine) (found []candidate) {
	for _, agent := range install.Agents() {
		found = append(found, candidate{agent.Name, agent.Title})
	}
	return found
}

func hookCommand() *command {
	return &command{
		name: "hook", group: groupAgents, usage: "AGENT",
		summary: "record one event of an agent; install sets this up",
		details: `Reads the event as JSON on standard input, and prints the agent's reply. It
always exits 0, and reports a fault in the reply, for the agent to show.`,
		examples: "undo hook claude < event.json",
		minArgs:  1, maxArgs: 1, operands: []completer{completeAgents},
		scope: scopeNone, alwaysSucceeds: true,
		run: func(in *invocation) error {
			if terminal.IsTerminal(os.Stdin) {
				return errors.New("this command is for an agent to run; `undo install` sets that up")
			}
			hooks.Run(in.ctx, in.operand(0), os.Stdin, in.stdout)
			return nil
		},
	}
}

func mcpCommand() *command {
	return &command{
		name: "mcp", group: groupAgents,
		summary: "let a model list and undo its turns, as an MCP server",
		details: `Speaks the Model Context Protocol on standard input and output. Its tools
return paths and counts, never the contents of files.`,
		examples: `undo mcp
undo mcp -C ~/src/shop`,
		run: func(in *invocation) error { return mcp.Serve(in.ctx, in.ws, version()) },
	}
}
