package cli

import (
	"bytes"
	"cmp"
	"context"
	"io"

	urfave "github.com/urfave/cli/v2"

	"github.com/undo-engine/undo/cli/render"
	"github.com/undo-engine/undo/turnlog"
)

func catCommand() *command {
	return &command{
		name: "cat", group: groupRead, usage: "REF PATH",
		summary: "print a file as it was",
		details: "A pipe or a file gets the exact bytes. A terminal gets them escaped.",
		examples: `undo cat turn~1 src/main.go
undo cat 14 data.db > old.db`,
		flags:   []urfave.Flag{walkSessionFlag()},
		minArgs: 2, maxArgs: 2, operands: []completer{completeRefs, completeFiles},
		paged: true,
		run:   cat,
	}
}

// catResult is a file with its bytes, which JSON holds as base64.
type catResult struct {
	turnlog.CatResult
	Content []byte `json:"content"`
}

func cat(in *invocation) error {
	var content bytes.Buffer
	screen := terminalSink{content: &content}
	var sink io.Writer = in.stdout
	if in.json {
		sink = &content
	} else if in.stdout.Terminal {
		sink = &screen
	}
	result, err := call(in, func(s turnlog.Service, ctx context.Context, request turnlog.CatRequest) (turnlog.CatResult, error) {
		return s.Cat(ctx, request, sink)
	}, turnlog.CatRequest{Ref: in.operand(0), Session: in.flags.String("session"), Path: in.paths(in.operands[1:])[0]})
	if err = cmp.Or(screen.refusal, err); err != nil {
		return err
	}
	return report(in, catResult{result, content.Bytes()}, result.Warnings, func(render.View, catResult) (page render.Page) {
		page.AddText(render.Plain, content.String())
		return page
	})
}

// terminalSink collects a file for a terminal, and stops the read of one that
// is too large to show.
type terminalSink struct {
	content *bytes.Buffer
	refusal error
}

func (s *terminalSink) Write(data []byte) (int, error) {
	const limit = 16 << 20
	if s.content.Len()+len(data) > limit {
		s.refusal = &turnlog.Error{Code: turnlog.CodeTooLarge, Message: "the file is too large for a terminal", Hint: "send it to a file with > NAME"}
		return 0, s.refusal
	}
	return s.content.Write(data)
}
