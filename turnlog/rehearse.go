package turnlog

import (
	"context"
	"time"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// maxRehearsal is the longest that a call may have to wait for a rehearsal.
const maxRehearsal = 50 * time.Millisecond

// rehearsal is a scan with the blobs that it would add, all in memory. Only the
// very next operation may use it, since any other may change the store.
type rehearsal struct {
	draft  *worktree.Draft
	store  *cas.Store
	writer *cas.Writer
}

// AwaitChange returns once the watcher has seen a write that no scan has, and no
// other just after it. Otherwise it returns within a second of the context's end.
func (e *Engine) AwaitChange(ctx context.Context) { e.files.AwaitChange(ctx) }

// Rehearse works out the next snapshot while its caller is still on the way. It
// stores nothing, so one that fails has nothing to report but how long it worked.
func (e *Engine) Rehearse(ctx context.Context) (worked time.Duration) {
	if e.acquire(ctx, "upkeep") != nil {
		return 0
	}
	defer e.release()
	began := time.Now()
	if e.files.CanDraft() {
		ctx, cancel := context.WithTimeout(ctx, maxRehearsal)
		defer cancel()
		if tx, err := e.begin(ctx, new(meter), records); err == nil && !tx.rehearse() {
			_ = tx.discard()
		}
	}
	return time.Since(began)
}

func (tx *txn) rehearse() (kept bool) {
	options, err := tx.scanOptions(look{})
	if err != nil {
		return false
	}
	draft, err := tx.engine.files.Draft(tx.ctx, options)
	if kept = err == nil && tx.writer.Prepare(); kept {
		tx.engine.rehearsed = &rehearsal{draft, tx.store, tx.writer}
	}
	return kept
}

// perform takes over the last rehearsal, if the workspace is still as that found
// it. It must come before the txn's first blob.
func (tx *txn) perform(options worktree.ScanOptions) (live *worktree.Snapshot) {
	r := tx.rehearsed
	if tx.rehearsed = nil; r == nil || r.store != tx.store {
		return nil
	}
	if live = tx.engine.files.Confirm(tx.ctx, r.draft, options); live != nil {
		tx.writer, tx.sink = r.writer, r.writer
	}
	return live
}
