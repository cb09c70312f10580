package turnlog

import (
	"context"
	"time"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

// saveEvery is how often a resident engine saves its stat cache, in case it is killed.
const saveEvery = 5 * time.Minute

// reclaimAfter is how much must have been written before trimmed turns are worth collecting.
const reclaimAfter = 8 << 20

func (h *history) reclaimDue() bool {
	return h.state.Trimmed > 0 && h.state.Written >= reclaimAfter || h.store.Crowded()
}

// ReclaimDue reports whether this engine has written to a store that [Engine.Upkeep] would shrink.
func (e *Engine) ReclaimDue() bool { return e.reclaimDue.Load() }

// Upkeep does the work that should keep nobody waiting: it returns the space of
// trimmed turns and, in a resident engine, looks for changes that raised no
// event. It stops soon after the context ends, having changed nothing.
func (e *Engine) Upkeep(ctx context.Context) error {
	if !e.ws.HasStore() {
		return nil
	}
	_, err := transact(ctx, e, "upkeep", records, func(tx *txn) (struct{}, error) { return struct{}{}, tx.upkeep() })
	return err
}

func (tx *txn) upkeep() error {
	e := tx.engine
	if e.options.Resident && !e.files.Known().IsZero() {
		if err := tx.scan(look{statAll: true, yields: true}); err != nil {
			return err
		}
		if err := tx.write(nil); err != nil {
			return err
		}
		if time.Since(e.savedAt) > saveEvery {
			e.savedAt = time.Now()
			_ = e.saveStatCache(tx.store.Epoch())
		}
	}
	defer tx.store.DropCaches()
	if !tx.reclaimDue() {
		return tx.store.Tidy(tx.ctx)
	}
	turns, err := tx.allTurns()
	if err != nil {
		return err
	}
	live, err := tx.store.NewLiveSet()
	if err != nil {
		return err
	}
	// Keeping the last scan spares the next one from reading every file.
	if err := tx.mark(live, turns, objects.Entry{Node: objects.Root(e.files.Known())}); err != nil {
		return err
	}
	return tx.collect(live, cas.Worthwhile)
}
