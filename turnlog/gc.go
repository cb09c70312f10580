package turnlog

import (
	"context"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/space"
	"github.com/undo-engine/undo/objects"
)

// storeOverhead is about what a store takes besides blobs, records and its stat cache.
const storeOverhead = 128 << 10

// GC implements [Service].
func (e *Engine) GC(ctx context.Context, req GCRequest) (GCResult, error) {
	// It commits nothing but through the collection, so it needs no writer.
	return transact(ctx, e, "gc", peeks, func(tx *txn) (GCResult, error) {
		switch {
		case req.Max < 0 || req.MaxSize < 0:
			return GCResult{}, usage("keep at least one turn", "a limit is negative")
		case tx.state.Last == 0:
			return GCResult{}, noHistory(e.ws)
		case req.Max == 0:
			req.Max = tx.settings.MaxTurns
		}
		result := GCResult{DryRun: req.DryRun}
		result.BytesBefore, _ = space.Used(e.ws.StoreDir())
		r, err := tx.retain(req.Max)
		if err != nil {
			return result, err
		}
		live, err := tx.store.NewLiveSet()
		if err != nil {
			return result, err
		}
		overhead, _ := space.Used(e.statCacheFile())
		overhead += storeOverhead + 300*int64(len(r.turns))
		how := cas.Worthwhile
		if req.MaxSize > 0 {
			if err := tx.fit(r, live, req.MaxSize-overhead); err != nil {
				return result, err
			}
			how = cas.Compact
		}

		result.Removed = tx.drop(r.turns, r.keeps)
		kept := slices.DeleteFunc(r.turns, func(t objects.Turn) bool { return !r.keeps(t) })
		if err := tx.mark(live, kept); err != nil {
			return result, err
		}
		result.Kept, result.BytesAfter = len(kept), min(live.Bytes()+overhead, result.BytesBefore)
		if !req.DryRun {
			if err := tx.collect(live, how); err != nil {
				return result, err
			}
			result.BytesAfter, _ = space.Used(e.ws.StoreDir())
		}
		if req.MaxSize > 0 && result.BytesAfter > req.MaxSize {
			tx.warn("The store still takes %s: the head, tagged and open turns and the latest restore are always kept.", humanize.Bytes(uint64(result.BytesAfter)))
		}
		result.Notices = tx.notices
		return result, nil
	})
}

func adder(live *cas.LiveSet) func(cas.ID, string) error {
	return func(id cas.ID, _ string) error { return live.Add(id) }
}

// fit drops further turns, oldest first, until the rest take at most size bytes.
func (tx *txn) fit(r *retention, live *cas.LiveSet, size int64) error {
	defer live.Clear()
	reach := tx.newReach(adder(live))
	for _, pinned := range []bool{true, false} {
		for _, turn := range r.turns {
			if r.pinned[turn.Number] != pinned || !r.keeps(turn) {
				continue
			}
			if err := reach.turn(turn); err != nil {
				return err
			}
			if !pinned && live.Bytes() > size {
				r.oldest = turn.Number + 1
			}
		}
	}
	return nil
}

// mark adds to live all that the kept turns and the other records need.
func (tx *txn) mark(live *cas.LiveSet, kept []objects.Turn, also ...objects.Entry) error {
	held, err := tx.sweepRecords(kept, keepAll)
	if err != nil {
		return err
	}
	return tx.newReach(adder(live)).all(kept, append(held, also...))
}

// collect commits the records and drops every blob that is not live, in one step.
func (tx *txn) collect(live *cas.LiveSet, how cas.Thoroughness) error {
	e := tx.engine
	tx.meter.Stage("compacting", 0)
	tx.state.Trimmed, tx.state.Written = 0, 0
	e.options.Step("gc.collect")
	epoch := tx.store.Epoch()
	err := tx.store.Collect(tx.ctx, live, tx.takeRecords(), how)
	if tx.store.Epoch() == epoch {
		return err
	}
	// The last scan is a fair start for the next only if all its blobs are still there.
	if !live.Has(e.files.Known()) {
		e.files.Forget()
	}
	e.paths = nil
	e.trees.clear()
	e.reclaimDue.Store(tx.reclaimDue())
	_ = e.files.SaveStatCache(e.statCacheFile(), tx.store.Epoch())
	_ = e.ws.Home.PruneBindings()
	return err
}
