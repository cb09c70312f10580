// Package hooks turns the events of Claude Code, Codex, Gemini CLI and OpenCode
// into the engine's begin, tool and end. Start at [Run]; [Parse] holds the
// mapping, and [LastReport] says whether an agent's hooks are firing.
//
// A hook runs inside the agent's loop, where an exit code of 2 or a malformed
// reply blocks the person's prompt. So nothing here fails: every fault becomes
// a message to the person in a valid reply, within a bounded time.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	// maxPayload is far above any real event, which holds at most one file.
	maxPayload = 32 << 20

	// waitVariable names the setting for how long an event waits for the engine.
	waitVariable = "UNDO_HOOK_WAIT"
	defaultWait  = 10 * time.Second
	// maxWait leaves room to reply before the installed time-out of 30 seconds.
	maxWait = 25 * time.Second
	// grace is how long past its wait a call may take to give up.
	grace = time.Second
)

// Run handles the one event on stdin and writes the agent's reply to stdout.
// The process must exit after it, since a stuck call is left running.
func Run(ctx context.Context, agent string, stdin io.Reader, stdout io.Writer) {
	if deadline, isWorker := workerDeadline(); isWorker {
		work(ctx, agent, deadline, stdin, stdout)
		return
	}
	wait, err := configuredWait()
	if err != nil {
		Refuse(stdout, err)
		return
	}
	answered := make(chan reply, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				answered <- unprotected(fmt.Errorf("the hook crashed: %v", cause))
			}
		}()
		answered <- answer(ctx, agent, wait, stdin)
	}()
	select {
	case r := <-answered:
		r.write(stdout)
	case <-time.After(wait + 2*grace):
		Refuse(stdout, fmt.Errorf("the hook got no complete event, or no answer from the engine, in %v", wait))
	}
}

// Refuse writes the reply of a hook that could not do its job.
func Refuse(stdout io.Writer, cause error) { unprotected(cause).write(stdout) }

func answer(ctx context.Context, agent string, wait time.Duration, stdin io.Reader) reply {
	payload, event, err := readEvent(agent, stdin)
	switch {
	case err != nil:
		return unprotected(err)
	case event.Kind == Ignore:
		return reply{}
	case event.Kind == Foreign:
		return proceedInCursor(event.Name)
	}
	call, err := locate(agent, event)
	if err != nil {
		return unprotected(err)
	}
	return call.handle(ctx, wait, payload)
}

func readEvent(agent string, stdin io.Reader) ([]byte, Event, error) {
	payload, err := io.ReadAll(io.LimitReader(stdin, maxPayload+1))
	if err != nil {
		return nil, Event{}, fmt.Errorf("cannot read the hook's input: %w", err)
	}
	if len(payload) > maxPayload {
		_, _ = io.Copy(io.Discard, stdin) // a host may take a broken pipe for a failed hook
		return nil, Event{}, fmt.Errorf("the hook's input is over the limit of %d MiB", maxPayload>>20)
	}
	dir, _ := os.Getwd() // if it is gone, the payload's directory or the session's will do
	event, err := Parse(agent, payload, dir)
	return payload, event, err
}

func configuredWait() (time.Duration, error) {
	setting := os.Getenv(waitVariable)
	if setting == "" {
		return defaultWait, nil
	}
	wait, err := time.ParseDuration(setting)
	if err != nil || wait <= 0 || wait > maxWait {
		return 0, fmt.Errorf("%s is %q; set it to a time of at most %v, such as 5s", waitVariable, setting, maxWait)
	}
	return wait, nil
}

// errSlow is the outcome of an event that gave up waiting for the engine.
var errSlow = errors.New("the workspace is still being read, which takes a while the first time. " +
	"That goes on in the background, and recording starts when it is done")
