package hooks

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// commandHook is the payload of Claude Code, Codex and Gemini CLI, which share
// its shape and differ in the names of events.
type commandHook struct {
	Name            string           `json:"hook_event_name"`
	Session         string           `json:"session_id"`
	Subagent        string           `json:"agent_id"`
	Dir             string           `json:"cwd"`
	PromptID        string           `json:"prompt_id"`
	TurnID          string           `json:"turn_id"`
	Timestamp       string           `json:"timestamp"`
	Prompt          string           `json:"prompt"`
	Call            string           `json:"tool_use_id"`
	Tool            string           `json:"tool_name"`
	Input           json.RawMessage  `json:"tool_input"`
	Remote          bool             `json:"tool_target_is_remote"`
	BackgroundTasks []backgroundTask `json:"background_tasks"`
	CursorVersion   any              `json:"cursor_version"`
}

type backgroundTask struct {
	Status string `json:"status"`
}

func (t backgroundTask) running() bool { return t.Status == "running" }

func decodeCommandHook(payload []byte) (Event, error) {
	var hook commandHook
	err := json.Unmarshal(payload, &hook)
	if hook.CursorVersion != nil { // whatever types its other fields have
		return Event{Kind: Foreign, Name: hook.Name}, nil
	}
	return Event{
		Kind: hook.kind(), Name: hook.Name, Session: hook.Session, Dir: hook.Dir,
		// A prompt typed mid-turn repeats the turn's ID, and a hook that is
		// wired twice repeats the timestamp. Neither begins a second turn.
		Key: cmp.Or(hook.PromptID, hook.TurnID, hook.Timestamp), Label: hook.Prompt,
		Call: hook.Call, Tool: hook.Tool, Input: hook.Input,
	}, err
}

// kind ignores Codex's Interrupt on purpose: a command keeps writing after Esc
// there, so the turn stays open, as on the hosts that send nothing.
func (h commandHook) kind() Kind {
	if h.Remote {
		return Ignore // its paths name files on another machine
	}
	switch h.Name {
	case "SessionStart":
		return Warm
	case "UserPromptSubmit", "BeforeAgent":
		if h.Subagent != "" || strings.HasPrefix(h.Prompt, "<task-notification>") {
			return Ignore // not from the person: the work belongs to the turn that started it
		}
		return Begin
	case "PreToolUse", "BeforeTool":
		return ToolBegin
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		return ToolEnd
	case "Stop", "StopFailure", "AfterAgent":
		if h.Subagent != "" || slices.ContainsFunc(h.BackgroundTasks, backgroundTask.running) {
			return Ignore // what is written from here on may still be the agent's
		}
		return End
	case "SessionEnd":
		return End
	}
	return Ignore
}

// pluginCall is what the OpenCode plugin sends: the arguments of its callback.
type pluginCall struct {
	Name string `json:"hook_event_name"`
	// Turn is the ID of the message that began the running turn.
	Turn  string `json:"turn"`
	Input struct {
		Session string          `json:"sessionID"`
		Call    string          `json:"callID"`
		Tool    string          `json:"tool"`
		Args    json.RawMessage `json:"args"`
	} `json:"input"`
	Output struct {
		Args    json.RawMessage `json:"args"`
		Message struct {
			ID string `json:"id"`
		} `json:"message"`
		Parts []struct {
			Text      string `json:"text"`
			Synthetic bool   `json:"synthetic"`
		} `json:"parts"`
	} `json:"output"`
	Event struct {
		Properties struct {
			Session string `json:"sessionID"`
			Info    struct {
				ID     string `json:"id"`
				Parent string `json:"parentID"`
			} `json:"info"`
		} `json:"properties"`
	} `json:"event"`
}

func decodePluginCall(payload []byte) (Event, error) {
	var call pluginCall
	if err := json.Unmarshal(payload, &call); err != nil {
		return Event{}, err
	}
	properties := call.Event.Properties
	event := Event{
		Name: call.Name, Session: cmp.Or(call.Input.Session, properties.Session, properties.Info.ID),
		Call: call.Input.Call, Tool: call.Input.Tool,
	}
	switch call.Name {
	case "session.created":
		if event.Parent = properties.Info.Parent; event.Parent != "" {
			event.Kind = Child
		}
	case "chat.message":
		event.Kind, event.Key = Begin, cmp.Or(call.Turn, call.Output.Message.ID)
		for _, part := range call.Output.Parts {
			if !part.Synthetic { // those hold the contents of attached files
				event.Label = cmp.Or(event.Label, part.Text)
			}
		}
	case "tool.execute.before":
		event.Kind, event.Input = ToolBegin, call.Output.Args
	case "tool.execute.after":
		event.Kind, event.Input = ToolEnd, call.Input.Args
	case "session.idle":
		event.Kind = End
	}
	return event, nil
}
