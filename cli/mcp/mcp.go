// Package mcp lets a model list and take back its own turns, over the Model
// Context Protocol. Start at [Serve].
//
// What it returns goes to a model, so it holds paths and counts, never the
// contents of files. It never writes outside the workspace.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/undo-engine/undo/cli/hooks"
	"github.com/undo-engine/undo/cli/install"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// Serve answers one client on standard input and output until it leaves.
func Serve(ctx context.Context, ws workspace.Workspace, version string) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "undo", Version: version}, &sdk.ServerOptions{
		Instructions: "undo records every turn's file changes, those of shell commands included. " +
			"When the user wants changes undone, use its tools instead of editing the files back.",
	})
	sdk.AddTool(server, undoTool(), func(ctx context.Context, call *sdk.CallToolRequest, args arguments) (*sdk.CallToolResult, any, error) {
		return run(ctx, ws, call, args)
	})
	sdk.AddTool(server, listTool(), func(ctx context.Context, call *sdk.CallToolRequest, args arguments) (*sdk.CallToolResult, any, error) {
		args.Action = actionList
		return run(ctx, ws, call, args)
	})
	return server.Run(ctx, &sdk.StdioTransport{})
}

// The actions of the undo tool.
const (
	actionList    = "list"
	actionRestore = "restore"
	actionRedo    = "redo"
)

const (
	defaultLimit = 10
	maxLimit     = 100
)

type arguments struct {
	Action string `json:"action"`
	// Turn is a string or a number.
	Turn   any    `json:"turn,omitempty"`
	ID     string `json:"id,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	DryRun bool   `json:"dryRun,omitempty"`
	Force  bool   `json:"force,omitempty"`
	Unsure bool   `json:"unsure,omitempty"`
}

func undoTool() *sdk.Tool {
	input := object(map[string]*jsonschema.Schema{
		"action": {Type: "string", Enum: []any{actionList, actionRestore, actionRedo}},
		"turn": {
			AnyOf:       []*jsonschema.Schema{{Type: "string"}, {Type: "integer"}},
			Description: `The turn to restore: "last" (default), 1, 2, ... counting from the newest, or a key from the list.`,
		},
		"id":     {Type: "string", Description: `One change from the list, such as "14.2". Wins over turn.`},
		"limit":  limitSchema(),
		"dryRun": {Type: "boolean", Description: "Report what a restore or redo would do, and change nothing."},
		"force":  {Type: "boolean", Description: "Overwrite files whose later edits clash. Ask the user first."},
		"unsure": {Type: "boolean", Description: "Include changes that may be somebody else's. Ask the user first."},
	})
	input.Required = []string{"action"}
	return &sdk.Tool{
		Name: "undo",
		Description: "List or take back file changes, including those made by shell commands. " +
			"restore takes back one turn or one change and keeps other people's edits. redo takes back the latest restore. " +
			"A restore is itself a turn, so to go further back, list first and name the turn by its key.",
		InputSchema: input,
		Annotations: &sdk.ToolAnnotations{Title: "Undo file changes", OpenWorldHint: new(false)},
	}
}

// listTool exists so that a host can allow listing without asking.
func listTool() *sdk.Tool {
	return &sdk.Tool{
		Name:        "list",
		Description: "List the turns whose file changes can be undone, newest first.",
		InputSchema: object(map[string]*jsonschema.Schema{"limit": limitSchema()}),
		Annotations: &sdk.ToolAnnotations{Title: "List turns", ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
}

// object refuses unknown names, so that a misspelt dryRun restores nothing.
func object(properties map[string]*jsonschema.Schema) *jsonschema.Schema {
	// Gemini CLI offers this to its model on every tool, and passes it on.
	properties["wait_for_previous"] = &jsonschema.Schema{Type: "boolean", Description: "For the host; undo ignores it."}
	return &jsonschema.Schema{Type: "object", Properties: properties, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
}

func limitSchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Type: "integer", Minimum: new(1.0), Maximum: new(float64(maxLimit)),
		Description: fmt.Sprintf("How many turns to list (default %d).", defaultLimit),
	}
}

// caller is one tool call's view of the history.
type caller struct {
	engine turnlog.Service
	ws     workspace.Workspace
	// session is empty if unknown, and then every turn of the workspace is in reach.
	session string
}

// run connects for this call alone, since an engine in this process would hold
// the store's lock against the hooks.
func run(ctx context.Context, ws workspace.Workspace, call *sdk.CallToolRequest, args arguments) (*sdk.CallToolResult, any, error) {
	if !ws.HasStore() {
		return nil, nil, fmt.Errorf("nothing is recorded in %q yet; the user can start with `undo install`", ws.Root)
	}
	session := sessionOf(ws, call)
	engine, err := resident.Connect(ctx, ws, resident.Options{Start: true})
	if err != nil {
		return nil, nil, withHint(err)
	}
	defer engine.Close()

	c := caller{install.Guard(engine, ws), ws, session}
	var result any
	if args.Action == actionList {
		result, err = c.list(ctx, cmp.Or(args.Limit, defaultLimit))
	} else {
		result, err = c.restore(ctx, args)
	}
	if err != nil {
		return nil, nil, withHint(err)
	}
	return nil, result, nil
}

// sessionOf asks the most current source first: Codex's request, then the
// hook that ran before this call, then Claude Code's environment.
func sessionOf(ws workspace.Workspace, call *sdk.CallToolRequest) string {
	inRequest, _ := call.Params.Meta["sessionId"].(string)
	return cmp.Or(inRequest, hooks.TakeCaller(ws, call.Params.Arguments), os.Getenv("CLAUDE_CODE_SESSION_ID"))
}

func withHint(err error) error {
	failure, ok := errors.AsType[*turnlog.Error](err)
	switch {
	case ok && (failure.Code == turnlog.CodeUnknownRef || failure.Code == turnlog.CodeNoHistory):
		return fmt.Errorf("%w; the action list shows what can be taken back", err)
	case ok && failure.Hint != "":
		return fmt.Errorf("%w; for the user: %s", err, failure.Hint)
	}
	return err
}
