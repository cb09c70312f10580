package turnlog

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/undo-engine/undo/cas"
)

// A rehearsal is for the few small files of an ordinary tool call.
const (
	rehearsedPaths = 256
	rehearsedBytes = 4 << 20
)

// AwaitChange returns once the watcher has seen a write that no scan has, and no
// other just after it. Without a watcher it returns when the context ends.
func (e *Engine) AwaitChange(ctx context.Context) { e.files.AwaitChange(ctx) }

// Rehearse does the slow part of the next snapshot, in memory, while its caller
// is still on the way. That snapshot reads the files again, so nothing depends
// on a rehearsal, and one that fails has nothing to report but how long it worked.
func (e *Engine) Rehearse(ctx context.Context) (worked time.Duration) {
	if e.acquire(ctx, "upkeep") != nil {
		return 0
	}
	defer e.release()
	began := time.Now()
	if e.files.SuspectsAtMost(rehearsedPaths) {
		if tx, err := e.begin(ctx, new(meter), peeks); err == nil {
			tx.sink = &rehearsal{store: tx.store}
			_ = tx.scan(look{})
		}
	}
	return time.Since(began)
}

// rehearsal is a sink that keeps nothing.
type rehearsal struct {
	store *cas.Store
	bytes atomic.Int64
}

var errTooMuch = errors.New("too much has changed to rehearse")

func (r *rehearsal) Put(content []byte, like cas.ID) (cas.ID, error) {
	if len(content) > cas.SmallBlob || r.bytes.Add(int64(len(content))) > rehearsedBytes {
		return cas.ID{}, errTooMuch
	}
	return r.store.Rehearse(content, like), nil
}

func (*rehearsal) PutStream(io.Reader, cas.ID) (cas.ID, int64, error) { return cas.ID{}, 0, errTooMuch }
