package turnlog

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/undo-engine/undo/cas/durable"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// ErrGaveUp is the error of [Open] when [Options.GiveUp] has said yes.
var ErrGaveUp = errors.New("another process holds the store")

// lockStore waits for the store's lock. Meanwhile it shares a second lock, by
// which a holder in the background can tell that it should make way. The kernel
// releases both when a process dies.
func lockStore(ctx context.Context, ws workspace.Workspace, giveUp func() bool) (*flock.Flock, error) {
	lock, waiting := flock.New(ws.RunFile("lock")), flock.New(ws.RunFile("waiting"))
	defer waiting.Close()
	err := durable.MkdirAll(filepath.Dir(lock.Path()))
	for pause := time.Millisecond; err == nil; pause = min(pause+time.Millisecond, 10*time.Millisecond) {
		var locked bool
		if locked, err = lock.TryLock(); locked {
			return lock, nil
		} else if err != nil {
			break
		}
		if giveUp != nil && giveUp() {
			return nil, ErrGaveUp
		}
		_, err = waiting.TryRLock()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
	return nil, fmt.Errorf("cannot lock the store: %w", err)
}

// Wanted reports whether another process is waiting for the store.
func (e *Engine) Wanted() bool {
	waiting := flock.New(e.ws.RunFile("waiting"))
	defer waiting.Close()
	free, err := waiting.TryLock()
	return err == nil && !free
}
