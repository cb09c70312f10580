package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
)

// The hook never opens the store itself. On a full disk or a damaged store,
// Badger can end its process from a goroutine of its own, where no recover
// reaches. So with no resident process, the engine runs in a worker: a second
// "undo hook", whose death the first one survives to report.

// workerVariable marks a worker, and holds the time at which it must answer.
const workerVariable = "UNDO_HOOK_WORKER"

func workerDeadline() (time.Time, bool) {
	deadline, err := time.Parse(time.RFC3339Nano, os.Getenv(workerVariable))
	return deadline, err == nil
}

// delegate has a worker record the payload, and returns its outcome.
func delegate(ctx context.Context, agent string, payload []byte) outcome {
	self, err := os.Executable()
	if err != nil {
		return failure(err)
	}
	deadline, _ := ctx.Deadline()
	// The worker gets none of the agent's pipes, since it may outlive the hook.
	worker := exec.Command(self, "hook", agent)
	worker.Env = append(os.Environ(), workerVariable+"="+deadline.Format(time.RFC3339Nano))
	worker.Stdin = bytes.NewReader(payload)
	answers, err := worker.StdoutPipe()
	if err == nil {
		err = worker.Start()
	}
	if err != nil {
		return failure(fmt.Errorf("cannot start the engine: %w", err))
	}
	answered := make(chan outcome, 1)
	go func() {
		var out outcome
		if json.NewDecoder(answers).Decode(&out) != nil {
			out = failure(fmt.Errorf("the engine crashed (%w); check that the disk has room, then run `undo fsck`", worker.Wait()))
		}
		answered <- out
	}()
	select {
	case out := <-answered:
		return out
	case <-time.After(time.Until(deadline) + grace):
		return failure(errSlow)
	}
}

// work is the worker's side of [delegate].
func work(ctx context.Context, agent string, deadline time.Time, stdin io.Reader, stdout io.Writer) {
	answer := func(out outcome) { _ = json.NewEncoder(stdout).Encode(out) }
	timed, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	c, engine, err := openForWork(timed, agent, stdin)
	if err != nil {
		answer(failure(err))
		return
	}
	out := c.record(timed, engine)
	if !out.slow() {
		if err := engine.Close(); err != nil && out.Problem == "" {
			out.Problem = Describe(err)
		}
		answer(out)
		return
	}
	answer(out)
	defer engine.Close()
	_, _ = engine.Warm(ctx, turnlog.WarmRequest{}) // the next event meets and reports any fault
}

func openForWork(ctx context.Context, agent string, stdin io.Reader) (call, turnlog.Service, error) {
	_, event, err := readEvent(agent, stdin)
	if err != nil {
		return call{}, nil, err
	}
	c, err := locate(agent, event)
	if err != nil {
		return call{}, nil, err
	}
	engine, err := resident.Connect(ctx, c.ws, resident.Options{})
	return c, engine, err
}
