// Package terminal gives the standard streams a terminal's habits: colour, a
// pager, a progress bar and questions. On a pipe it has none of them. Start at
// [Open].
package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/undo-engine/undo/cli/render"
)

// Stream is standard output or standard error.
type Stream struct {
	file *os.File
	// Terminal is set if a person reads the stream as it is written.
	Terminal bool
	// controls is set if the terminal understands escape sequences.
	controls bool
	err      error
}

// Open finds out what file is connected to.
func Open(file *os.File) *Stream {
	s := &Stream{file: file, Terminal: IsTerminal(file)}
	s.controls = s.Terminal && os.Getenv("TERM") != "dumb" && enableControls(file)
	return s
}

// IsTerminal reports whether file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Colour reports whether the stream is written in colour.
func (s *Stream) Colour() bool { return s.controls && os.Getenv("NO_COLOR") == "" }

// Size returns the terminal's columns and rows, or zeros for a pipe.
func (s *Stream) Size() (width, height int) {
	if s.Terminal {
		width, height, _ = term.GetSize(int(s.file.Fd())) // an unknown size is a pipe's
	}
	return max(width, 0), max(height, 0)
}

// Write writes raw bytes, and keeps the first failure for [Stream.Err].
func (s *Stream) Write(data []byte) (n int, err error) {
	if s.err == nil && len(data) > 0 {
		n, s.err = s.file.Write(data)
	}
	return n, s.err
}

// Print writes a page. [Stream.Err] reports a failure.
func (s *Stream) Print(page render.Page) { _, _ = s.Write(page.Bytes(s.Colour())) }

// ReaderLeft reports whether the reader of a pipe stopped early, as head does.
func (s *Stream) ReaderLeft() bool { return errors.Is(s.err, syscall.EPIPE) }

// Err returns the first write that failed, unless the reader merely left.
func (s *Stream) Err() error {
	if s.ReaderLeft() {
		return nil
	}
	return s.err
}

// CanAsk reports whether a person is there to see a question and answer it.
func (s *Stream) CanAsk() bool { return s.Terminal && IsTerminal(os.Stdin) }

// Ask puts a question to the person. Anything but a yes is a no.
func (s *Stream) Ask(ctx context.Context, question string) (bool, error) {
	fmt.Fprintf(s, "%s [y/N] ", render.Escape(question))
	answers := make(chan string, 1)
	go func() {
		// A terminal hands over one line at a time, so nothing is lost in the buffer.
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- line
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(s)
		return false, ctx.Err()
	case line := <-answers:
		if !strings.HasSuffix(line, "\n") {
			fmt.Fprintln(s)
		}
		answer := strings.ToLower(strings.TrimSpace(line))
		return answer == "y" || answer == "yes", nil
	}
}
