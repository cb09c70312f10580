package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/undo-engine/undo/bench/meter"
)

// A hookTurn plays Claude Code's side of one turn.
type hookTurn struct {
	*contender
	id   int
	path string // what the Edit tool writes
}

func newHookTurn(c *contender, path string) hookTurn {
	c.prompts++
	return hookTurn{c, c.prompts, path}
}

// send returns the call that reports an event, such as "Stop" or "PreToolUse Bash".
func (h hookTurn) send(event string) func() error {
	name, tool, _ := strings.Cut(event, " ")
	payload := map[string]any{
		"hook_event_name": name,
		"session_id":      "00000000-0000-4000-8000-000000000000",
		"prompt_id":       fmt.Sprintf("00000000-0000-4000-8000-%012d", h.id),
		"prompt":          "format the code",
		"cwd":             h.root,
	}
	if tool != "" {
		payload["tool_name"], payload["tool_use_id"] = tool, fmt.Sprintf("toolu_%s_%d", tool, h.id)
		payload["tool_input"] = map[string]string{"command": "make format", "file_path": filepath.Join(h.root, h.path)}
	}
	return func() error {
		text, err := json.Marshal(payload)
		if err != nil {
			return err
		}
		reply, err := h.shell.pipe(string(text), "hook", "claude")
		if strings.Contains(reply, "protection is off") { // a hook exits 0 whatever happens
			return errors.New(reply)
		}
		return err
	}
}

// stop ends the turn, and checks off the clock that it holds the edits.
func (h hookTurn) stop() error {
	if err := h.send("Stop")(); err != nil {
		return err
	}
	defer func(before meter.Cost) { h.shell.spent = before }(h.shell.spent)
	turn, err := h.undo().latestTurn()
	if err == nil && (!strings.HasSuffix(turn.Key, fmt.Sprintf("%012d", h.id)) || turn.Counts.Modified != smallEdit || turn.Unsure != 0) {
		return fmt.Errorf("the hooks did not record the turn's edits: %+v", turn)
	}
	return err
}

func hookDoor(s *session) error {
	return s.play("hook: ", func(c *contender, path string) []step {
		turn := newHookTurn(c, path)
		event := func(name string, e effect) step { return step{name, e, turn.send(name)} }
		return []step{
			event("SessionStart", none),
			event("UserPromptSubmit", none),
			event("PreToolUse Read", none),
			event("PreToolUse Bash", none),
			event("PostToolUse Bash", afterEdits),
			event("PreToolUse Edit", none),
			event("PostToolUse Edit", afterEdit),
			{"Stop", none, turn.stop},
			event("SessionEnd", none),
		}
	})
}

// hookJob sets the two hooks around a shell call against a snapshot.
func hookJob(s *session) error {
	const (
		pre      = "hook before a shell call"
		post     = "hook after a shell call with 10 edits"
		snapshot = "snapshot, in turn with the hooks"
	)
	err := s.play("", func(c *contender, path string) []step {
		turn := newHookTurn(c, path)
		return []step{
			{"", none, turn.send("UserPromptSubmit")},
			{pre, none, turn.send("PreToolUse Bash")},
			{post, afterEdits, turn.send("PostToolUse Bash")},
			{"", none, turn.stop},
			{snapshot, afterEdits, c.snapshot},
		}
	})
	if err != nil {
		return err
	}
	return s.each(func(c *contender) error {
		for _, measure := range []string{pre, post} {
			s.recordRatio(c, measure+", against a snapshot", s.report.find(s.tree.Name, measure), s.report.find(s.tree.Name, snapshot))
		}
		_, err := c.daemon()
		return err
	})
}
