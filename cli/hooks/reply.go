package hooks

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

// reply is a hook's output. Claude Code, Codex and Gemini CLI share the
// format, and the OpenCode plugin reads it too.
type reply struct {
	// ToPerson is shown on the screen and never reaches the model.
	ToPerson string   `json:"systemMessage,omitempty"`
	ToModel  *addenda `json:"hookSpecificOutput,omitempty"`

	// Cursor blocks on a reply that lacks these.
	Continue   bool   `json:"continue,omitempty"`
	Permission string `json:"permission,omitempty"`
}

// addenda is text that the host adds to the model's next request.
type addenda struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

func (r reply) write(stdout io.Writer) {
	// Hosts print the message as it is, and it may hold file names.
	r.ToPerson = render.Escape(r.ToPerson)
	_ = json.NewEncoder(stdout).Encode(r) // nobody is left to tell
}

func unprotected(cause error) reply { return reply{ToPerson: offNotice(Describe(cause))} }

func offNotice(problem string) string { return "undo: protection is off: " + problem }

// Describe spells an error with its next step, if it has one.
func Describe(err error) string {
	if failure, ok := errors.AsType[*turnlog.Error](err); ok && failure.Hint != "" {
		return err.Error() + "; " + failure.Hint
	}
	return err.Error()
}

// proceedInCursor lets Cursor go on as if there were no hook.
func proceedInCursor(event string) reply {
	switch strings.ToLower(event) {
	case "beforesubmitprompt", "userpromptsubmit":
		return reply{Continue: true}
	case "pretooluse", "beforeshellexecution", "subagentstart":
		return reply{Permission: "allow"}
	}
	return reply{}
}
