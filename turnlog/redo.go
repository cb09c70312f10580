package turnlog

import (
	"context"
	"fmt"

	"github.com/undo-engine/undo/objects"
)

// Redo implements [Service].
func (e *Engine) Redo(ctx context.Context, req RedoRequest) (RestoreResult, error) {
	prepare := func(r *restoration) (func() error, error) {
		if r.state.Last == 0 {
			return nil, noHistory(e.ws)
		}
		restore, err := r.redoPoint(req.Session)
		if err == nil && restore.Number == 0 {
			err = &Error{CodeNoHistory, "there is no restore to take back", "`undo log --all` lists every turn and restore"}
		}
		return func() error { return r.redo(restore, req.Force) }, err
	}
	return e.restore(ctx, way{objects.RedoTurn, req.Session, req.DryRun, req.Force, prepare})
}

// redoPoint returns the newest restore that is not yet taken back, or the zero turn.
func (h *history) redoPoint(session string) (objects.Turn, error) {
	takenBack := make(reversals)
	for turn, err := range h.newestFirst(true) {
		if err != nil {
			return turn, err
		}
		didSomething := !turn.Changes.ID.IsZero() || turn.Aside && turn.MovedTo != turn.Parent
		if takenBack.note(turn) == 0 && turn.Kind.Restores() && turn.Kind != objects.RedoTurn && didSomething &&
			(session == "" || turn.Session == session) {
			return turn, nil
		}
	}
	return objects.Turn{}, nil
}

func (r *restoration) redo(restore objects.Turn, force bool) error {
	r.label, r.targets, r.reverts = fmt.Sprintf("redo %d", restore.Number), []objects.Turn{restore}, []int{restore.Number}
	then, err := r.countedHead(restore.HeadAfter())
	if err != nil {
		return err
	}
	now, err := r.countedHead(r.state.Head)
	if err != nil {
		return err
	}
	if then.Number == now.Number {
		r.aside, r.moveTo = true, restore.Parent
	}
	changes, err := r.changes(restore.Changes)
	if err != nil {
		return err
	}
	return r.takeBack(changes, reversal{force: force, outside: true})
}
