package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Kind is what an event asks of the engine.
type Kind int

// The kinds of event.
const (
	Ignore    Kind = iota // nothing to record
	Warm                  // a session has started, so a prompt is near
	Begin                 // the person sent a prompt
	ToolBegin             // a tool that may write is about to run
	ToolEnd               // that tool has finished or failed
	End                   // the agent has stopped working
	OwnCall               // the model is about to call undo's MCP server
	Child                 // Session is a subagent of Parent
	Foreign               // Cursor is running Claude Code's hooks
)

// Event is a host's payload in the engine's terms.
type Event struct {
	Kind Kind
	// Name is the host's own name for the event.
	Name    string
	Session string
	Parent  string
	// Dir is where the agent stands, which may be below the workspace's root.
	Dir string

	// Key and Label describe the turn of a Begin.
	Key, Label string

	// Call, Tool, Input and Paths describe a tool call. Paths are absolute,
	// and empty for a tool that may write anywhere.
	Call, Tool string
	Input      json.RawMessage
	Paths      []string
}

// maxLabel keeps a pasted document out of the request for a turn.
const maxLabel = 4096

// Parse maps an agent's payload onto an event. The absolute path dir stands in
// for a working directory that the payload does not give.
func Parse(agent string, payload []byte, dir string) (Event, error) {
	host, ok := hostNamed(agent)
	if !ok {
		return Event{}, fmt.Errorf("%q is not an agent that undo knows: use claude, codex, gemini or opencode", agent)
	}
	event, err := host.decode(bytes.TrimPrefix(payload, []byte("\ufeff")))
	switch {
	case err != nil:
		return Event{}, fmt.Errorf("the hook's input is not a %s event (%w)", agent, err)
	case event.Kind == Foreign:
		return event, nil
	case event.Name == "":
		return Event{}, errors.New("the hook's input has no hook_event_name")
	case event.Kind == Ignore:
		return event, nil
	case event.Session == "":
		return Event{}, fmt.Errorf("the %s event names no session", event.Name)
	}
	event.Dir = absolute(dir, event.Dir)
	if len(event.Label) > maxLabel {
		event.Label = strings.ToValidUTF8(event.Label[:maxLabel], "")
	}
	if event.Kind == ToolBegin || event.Kind == ToolEnd {
		host.describeCall(&event)
	}
	return event, nil
}

// describeCall completes a tool event from the tool's name and input.
func (h host) describeCall(event *Event) {
	if slices.Contains(h.ownTools, event.Tool) && event.Kind == ToolBegin {
		event.Kind = OwnCall
		return
	}
	if slices.Contains(h.ownTools, event.Tool) || slices.Contains(h.harmless, event.Tool) {
		event.Kind = Ignore
		return
	}
	var input toolInput
	// An input of another shape names no paths, and so counts as a shell's.
	_ = json.Unmarshal(event.Input, &input)
	for _, path := range h.written(event.Tool, input) {
		if path != "" && !strings.ContainsRune(path, 0) {
			event.Paths = append(event.Paths, absolute(event.Dir, path))
		}
	}
	slices.Sort(event.Paths)
	event.Paths = slices.Compact(event.Paths)

	// Without an ID from the host, a call is known by what its two events share.
	switch {
	case event.Call != "":
	case len(event.Paths) > 0:
		event.Call = digest(event.Tool, strings.Join(event.Paths, "\x00"))
	case input.Command != "":
		event.Call = digest(event.Tool, input.Command)
	default:
		event.Call = digest(event.Tool, canonical(event.Input))
	}
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// canonical spells equal JSON values alike, whatever their key order and spacing.
func canonical(text json.RawMessage) string {
	var value any = map[string]any{}
	_ = json.Unmarshal(text, &value) // absent arguments equal empty ones
	spelled, _ := json.Marshal(value)
	return string(spelled)
}
