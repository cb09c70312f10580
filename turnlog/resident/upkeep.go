package resident

import (
	"context"
	"errors"
	"time"

	"github.com/gofrs/flock"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// upkeepOnly, in the environment, makes [Serve] do the upkeep and exit. That is
// how a command without a resident has space reclaimed while nobody waits.
const upkeepOnly = "UNDO_UPKEEP_ONLY"

const upkeepAttempts = 60

func launchUpkeep(ws workspace.Workspace) {
	running := flock.New(ws.RunFile("upkeep"))
	free, _ := running.TryLock()
	if _ = running.Close(); free {
		_ = launch(ws, upkeepOnly+"=1") // the next command tries again
	}
}

// upkeepAlone makes way for every command, and starts over when that is done.
func upkeepAlone(ctx context.Context, ws workspace.Workspace, options turnlog.Options) error {
	running := flock.New(ws.RunFile("upkeep"))
	defer running.Close()
	if only, err := running.TryLock(); !only {
		return err
	}
	err := context.Canceled
	for attempt := 0; attempt < upkeepAttempts && errors.Is(err, context.Canceled) && ctx.Err() == nil; attempt++ {
		if time.Sleep(tick); !ws.HasStore() {
			return nil
		}
		err = upkeepOnce(ctx, ws, options)
	}
	return err
}

func upkeepOnce(ctx context.Context, ws workspace.Workspace, options turnlog.Options) error {
	engine, err := turnlog.Open(ctx, ws, options)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for ctx.Err() == nil && !engine.Wanted() {
			time.Sleep(2 * time.Millisecond)
		}
		cancel()
	}()
	return errors.Join(engine.Upkeep(ctx), engine.Close())
}
