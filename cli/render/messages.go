package render

import (
	"strings"

	"github.com/undo-engine/undo/turnlog"
)

// Failure lays out an error with its next step.
func Failure(e *turnlog.Error) Page {
	p := prefixed(Red.Text("undo:"), e.Message)
	return append(p, prefixed(Cyan.Text("hint:"), e.Hint)...)
}

// Warnings lays out the warnings of a result.
func Warnings(warnings []string) Page {
	var p Page
	for _, warning := range warnings {
		p = append(p, prefixed(Yellow.Text("warning:"), warning)...)
	}
	return p
}

// prefixed indents all lines of a message but the first, so that a name with a
// newline in it cannot pass for a message of its own.
func prefixed(prefix Span, message string) Page {
	var p Page
	for line := range strings.Lines(message) {
		p.Add(prefix, Plain.Text(" "+strings.TrimSuffix(line, "\n")))
		prefix = Plain.Text(strings.Repeat(" ", len(prefix.text)))
	}
	return p
}
