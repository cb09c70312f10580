// Package meter measures what processes and files use. Start at [Launcher].
package meter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// A Launcher is a small second program that starts and times every command.
// The harness cannot do so itself: Linux starts a child's peak memory at its
// parent's, and the harness holds whole trees and links the engine.
type Launcher struct {
	process  *exec.Cmd
	streams  string
	requests io.WriteCloser
	replies  *json.Decoder
}

// A Request is a command to run.
type Request struct {
	Args, Env []string
	Dir       string
}

type reply struct {
	Cost  Cost
	Error string
}

// Cost is what one or more processes used, one after another.
type Cost struct {
	Time time.Duration
	// PeakRSS includes mapped files. PeakHeap is anonymous memory alone, and is
	// zero for a process too brief to be sampled.
	PeakRSS, PeakHeap int64
}

// Add counts one more process.
func (c *Cost) Add(next Cost) {
	*c = Cost{c.Time + next.Time, max(c.PeakRSS, next.PeakRSS), max(c.PeakHeap, next.PeakHeap)}
}

// Start runs a build of ./launcher. It keeps the commands' standard streams in
// the directory streams.
func Start(program, streams string) (*Launcher, error) {
	process := exec.Command(program, streams)
	process.Stderr = os.Stderr
	requests, inErr := process.StdinPipe()
	replies, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &Launcher{process, streams, requests, json.NewDecoder(replies)}, process.Start()
}

// Close ends the launcher.
func (l *Launcher) Close() error { return errors.Join(l.requests.Close(), l.process.Wait()) }

// Run runs one command to its end and returns its standard output.
func (l *Launcher) Run(req Request, stdin []byte) ([]byte, Cost, error) {
	var rep reply
	if err := os.WriteFile(filepath.Join(l.streams, "stdin"), stdin, 0o600); err != nil {
		return nil, Cost{}, err
	}
	if err := errors.Join(json.NewEncoder(l.requests).Encode(req), l.replies.Decode(&rep)); err != nil {
		return nil, Cost{}, fmt.Errorf("launcher: %w", err)
	}
	stdout, err := os.ReadFile(filepath.Join(l.streams, "stdout"))
	if rep.Error != "" {
		stderr, _ := os.ReadFile(filepath.Join(l.streams, "stderr"))
		err = fmt.Errorf("%q: %s\n%.2000s", req.Args, rep.Error, bytes.TrimSpace(append(stderr, stdout...)))
	}
	return stdout, rep.Cost, err
}
