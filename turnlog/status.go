package turnlog

import (
	"context"
	"errors"
	"time"

	"github.com/undo-engine/undo/cas/space"
)

// statusPatience is how long a status waits for other work before it reports that.
const statusPatience = 250 * time.Millisecond

// Status implements [Service].
func (e *Engine) Status(ctx context.Context, _ StatusRequest) (StatusResult, error) {
	patience, cancel := context.WithTimeout(ctx, statusPatience)
	defer cancel()
	if err := e.acquire(patience, "status"); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		result, err := read(ctx, e, "status", (*history).status)
		result.Busy = *e.job.Load()
		return result, err
	} else if err != nil {
		return StatusResult{}, explain(e.ws, err)
	}
	defer e.release()

	return transactHeld(ctx, e, "status", peeks, func(tx *txn) (StatusResult, error) {
		result, err := tx.status()
		if err != nil || tx.state.Last == 0 {
			return result, err
		}
		changes, err := tx.observe(look{})
		if err != nil {
			return result, err
		}
		if tx.live.Missing && len(changes) == 0 { // a turn has recorded that
			tx.warn("The workspace is gone. `undo revert` brings it back.")
		} else if tx.live.Missing {
			tx.warn("The workspace is gone. `undo checkout turn` brings it back.")
		}
		result.Notices, result.Changes, result.Coverage = tx.notices, describeNet(changes), tx.coverage()
		return result, nil
	})
}

// status is the part of a status that needs no scan.
func (h *history) status() (StatusResult, error) {
	result := StatusResult{
		Notices: h.notices, Store: h.engine.ws.StoreDir(),
		Changes: []FileChange{}, Coverage: Coverage{NotCovered: []Uncovered{}},
	}
	result.StoreBytes, _ = space.Used(result.Store)
	for _, a := range h.state.Open {
		turn, err := h.turn(a.Turn)
		if err != nil {
			return result, err
		}
		result.Open = append(result.Open, h.describe(turn))
	}
	head, err := h.countedHead(h.state.Head)
	if head.Number != 0 {
		result.Head = new(h.describe(head))
	}
	return result, err
}
