package resident

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// Options are the choices of [Connect].
type Options struct {
	// Start starts a resident if there is none, unless UNDO_RESIDENT is 0. A
	// program other than undo needs undo on its PATH for that.
	Start bool
	// Only makes [ErrAbsent] of any need to open the store in this process.
	Only bool
}

// ErrAbsent says that there is no resident, under [Options.Only].
var ErrAbsent = errors.New("no resident process is running")

// maxDeaths is how many residents may die under one call. One that stops in
// good order does not count.
const maxDeaths = 4

// client is a [turnlog.Service] that runs each call wherever the store is open.
type client struct {
	ws      workspace.Workspace
	options Options

	mu sync.Mutex
	// spare is a link that has not been used yet.
	spare *link
	// engine is set once this process has the store, which it keeps until Close.
	engine *turnlog.Engine
}

// Connect returns the workspace's engine: the resident's if there is one, or
// else its own, for which it waits until the store is free. It replaces a
// resident that is dead, stuck or of another build. Close it promptly, since
// with an engine of its own it keeps all other commands waiting.
func Connect(ctx context.Context, ws workspace.Workspace, options Options) (turnlog.Service, error) {
	c := &client{ws: ws, options: options}
	l, _, err := c.reach(ctx)
	if err != nil {
		return nil, err
	}
	c.spare = l
	return c, nil
}

// reach returns a link for one call, or else this process's engine.
func (c *client) reach(ctx context.Context) (l *link, engine *turnlog.Engine, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l, c.spare = c.spare, nil; l != nil || c.engine != nil {
		return l, c.engine, nil
	}
	ours := func(found *link) bool {
		if l = found; l != nil && !l.ours {
			_ = l.stop(ctx)
			l = nil
		}
		return l != nil
	}
	if ours(dial(ctx, c.ws)) || c.options.Start && os.Getenv("UNDO_RESIDENT") != "0" && ours(start(ctx, c.ws)) {
		return l, nil, nil
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	} else if c.options.Only {
		return nil, nil, ErrAbsent
	}
	// A resident may yet take the lock ahead of us, and would never release it.
	c.engine, err = turnlog.Open(ctx, c.ws, turnlog.Options{GiveUp: func() bool { return ours(dial(ctx, c.ws)) }})
	if errors.Is(err, turnlog.ErrGaveUp) {
		err = nil
	}
	return l, c.engine, err
}

func (c *client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spare != nil {
		_ = c.spare.Close()
		c.spare = nil
	}
	if c.engine == nil {
		return nil
	}
	err := c.engine.Close()
	if c.engine.ReclaimDue() {
		launchUpkeep(c.ws)
	}
	return err
}

// After either of these a call may safely be made again.
var (
	errStopped = errors.New("the resident process has stopped")
	errDied    = errors.New("the resident process has died")
)

func call[Request, Result any](ctx context.Context, c *client, op operation[Request, Result], req Request, out io.Writer) (result Result, err error) {
	for deaths := 0; deaths < maxDeaths; {
		l, engine, err := c.reach(ctx)
		if err != nil {
			return result, err
		} else if engine != nil {
			return op.run(engine, ctx, req, out)
		}
		switch result, err = callOver(ctx, l, op, req, out); {
		case !errors.Is(err, errStopped) && !errors.Is(err, errDied):
			return result, err
		case ctx.Err() != nil:
			return result, ctx.Err()
		case errors.Is(err, errDied):
			deaths++
		}
	}
	return result, &turnlog.Error{Code: turnlog.CodeFailed, Message: "the resident process keeps dying", Hint: "run the command with UNDO_RESIDENT=0 to see why"}
}

func callOver[Request, Result any](ctx context.Context, l *link, op operation[Request, Result], req Request, out io.Writer) (result Result, err error) {
	defer l.Close()
	message := bytes.NewBuffer([]byte{callByte})
	encoder := gob.NewEncoder(message)
	if err := errors.Join(encoder.Encode(op.name), encoder.Encode(req)); err != nil || message.Len() > maxRequest {
		return result, &turnlog.Error{Code: turnlog.CodeUsage, Message: "the request is over 16 MiB"}
	}
	if _, err := l.Write(message.Bytes()); err != nil {
		return result, errStopped
	}
	defer context.AfterFunc(ctx, func() {
		if _ = l.CloseWrite(); !op.restores {
			_ = l.Close()
		}
	})()

	decoder, report, begun := gob.NewDecoder(l.in), turnlog.ProgressFunc(ctx), op.restores
	for {
		var f frame
		_ = l.SetReadDeadline(time.Now().Add(silenceOver))
		if err = decoder.Decode(&f); err == nil && (f.Blank || f.Final && f.Code == "") {
			err = decoder.Decode(&result)
		}
		switch {
		case err != nil && begun:
			l.fail(err)
			return result, &turnlog.Error{Code: turnlog.CodeFailed, Message: "the resident process died during the " + op.name,
				Hint: "nothing is lost; `undo status` shows how far it got"}
		case err != nil:
			l.fail(err)
			return result, errDied
		case f.Code == codeCancelled:
			return result, errStopped
		case f.Code != "":
			return result, &turnlog.Error{Code: f.Code, Message: f.Message, Hint: f.Hint}
		case f.Final:
			return result, nil
		case f.Data != nil:
			if _, err := out.Write(f.Data); err != nil {
				return result, err
			}
			begun = true
		case f.Stage != "" && report != nil:
			report(turnlog.Progress{Stage: f.Stage, Done: f.Done, Total: f.Total})
		}
	}
}
