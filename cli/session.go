package cli

import (
	"context"
	"errors"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

func sessionFlag() urfave.Flag { return requiredFlag("session", "the conversation's ID, `S`") }

func beginCommand() *command {
	return &command{
		name: "begin", group: groupAgents, usage: "--session S [--key K] [--tools] [-m TEXT]",
		summary: "open a session's next turn",
		details: `Call it when a prompt is sent. It closes the session's previous turn, and
starts the resident process. A session stays with the workspace of its first
begin, wherever its later calls come from.`,
		examples: `undo begin --session s1 -m "fix the login bug"
undo begin --session s1 --key message-7 --tools --agent mybot`,
		flags: []urfave.Flag{
			sessionFlag(), messageFlag(),
			valueFlag("key", "name the turn key:`K`; a repeated key does nothing"),
			boolFlag("tools", "promise to report every tool call with undo tool"),
			valueFlag("agent", "show `NAME` as the turn's agent"),
			listFlag("set", "keep TOML `KEY=VALUE` as a workspace setting; repeatable"),
		},
		scope: scopeSession,
		run:   begin,
	}
}

func begin(in *invocation) error {
	if settings := in.flags.StringSlice("set"); len(settings) > 0 {
		err := in.ws.SetHostSettings(settings)
		if _, wrong := errors.AsType[*workspace.SettingsError](err); wrong {
			return &turnlog.Error{Code: turnlog.CodeSettings, Message: err.Error()}
		} else if err != nil {
			return err
		}
	}
	session := in.flags.String("session")
	in.startResident = true
	result, err := call(in, turnlog.Service.Begin, turnlog.BeginRequest{
		Session: session, Key: in.flags.String("key"), Label: in.flags.String("message"),
		Agent: in.flags.String("agent"), Tools: in.flags.Bool("tools"),
	})
	if err != nil {
		return err
	}
	if err := in.ws.Bind(session); err != nil {
		result.Warnings = append(result.Warnings, "The session's later calls need -C to find this workspace: "+err.Error())
	}
	return report(in, result, result.Warnings, render.View.Began)
}

func endCommand() *command {
	return &command{
		name: "end", group: groupAgents, usage: "--session S",
		summary:  "close a session's turn",
		details:  "Call it when the agent stops. A stray or repeated call is harmless.",
		examples: "undo end --session s1",
		flags:    []urfave.Flag{sessionFlag()},
		scope:    scopeSession,
		run: func(in *invocation) error {
			result, err := call(in, turnlog.Service.End, turnlog.EndRequest{Session: in.flags.String("session")})
			if err != nil {
				return err
			}
			return report(in, result, result.Warnings, render.View.Recorded)
		},
	}
}

func toolCommand() *command {
	callFlag := func() urfave.Flag { return requiredFlag("call", "the tool call's `ID`") }
	return &command{
		name: "tool", group: groupAgents, usage: "begin|end --session S --call ID",
		summary: "report a tool call, so that its changes have an owner",
		subcommands: []*command{{
			name: "begin", usage: "--session S --call ID [--path P]...",
			summary: "report that a tool is about to run",
			details: `A writing tool names its paths, which are then saved even if they are ignored
or lie outside the workspace. A shell names none.`,
			examples: `undo tool begin --session s1 --call c1 --name Edit --path src/main.go
undo tool begin --session s1 --call c2 --name Bash`,
			flags: []urfave.Flag{
				sessionFlag(), callFlag(),
				listFlag("path", "the tool will write `P`; repeatable"),
				valueFlag("name", "show `TOOL` as the tool's name"),
			},
			scope: scopeSession,
			run:   func(in *invocation) error { return reportTool(in, turnlog.Service.ToolBegin) },
		}, {
			name: "end", usage: "--session S --call ID",
			summary:  "report that a tool has finished",
			examples: "undo tool end --session s1 --call c1",
			flags:    []urfave.Flag{sessionFlag(), callFlag()},
			scope:    scopeSession,
			run:      func(in *invocation) error { return reportTool(in, turnlog.Service.ToolEnd) },
		}},
	}
}

func reportTool(in *invocation, operation func(turnlog.Service, context.Context, turnlog.ToolRequest) (turnlog.RecordResult, error)) error {
	request := turnlog.ToolRequest{Session: in.flags.String("session"), Call: in.flags.String("call"), Tool: in.flags.String("name")}
	for _, path := range in.flags.StringSlice("path") {
		request.Paths = append(request.Paths, in.absolute(path))
	}
	result, err := call(in, operation, request)
	if err != nil {
		return err
	}
	return report(in, result, result.Warnings, func(render.View, turnlog.RecordResult) render.Page { return nil })
}
