//go:build unix

package terminal

import (
	"io"
	"os"
	"testing"

	"github.com/creack/pty"

	"github.com/undo-engine/undo/turnlog"
)

func TestProgressIsDrawnOnlyOnATerminal(t *testing.T) {
	t.Setenv("TERM", "xterm")
	for name, c := range map[string]struct {
		open func() (reader, writer *os.File, err error)
		want string
	}{
		"pipe":     {os.Pipe, ""},
		"terminal": {openTerminal, clearLine + "storing [######------------------] 1,000 of 4,000" + clearLine},
	} {
		reader, writer, err := c.open()
		if err != nil {
			t.Fatal(err)
		}
		output := make(chan []byte)
		go func() {
			all, _ := io.ReadAll(reader) // the end of a terminal's output is an error
			reader.Close()
			output <- all
		}()
		ctx, erase := Open(writer).ShowProgress(t.Context())
		if report := turnlog.ProgressFunc(ctx); report != nil {
			report(turnlog.Progress{Stage: "storing", Done: 1000, Total: 4000})
		}
		erase()
		writer.Close()
		if got := string(<-output); got != c.want {
			t.Errorf("%s got %q, want %q", name, got, c.want)
		}
	}
}

func openTerminal() (reader, writer *os.File, err error) {
	if reader, writer, err = pty.Open(); err == nil {
		err = pty.Setsize(reader, &pty.Winsize{Cols: 80, Rows: 24})
	}
	return reader, writer, err
}
