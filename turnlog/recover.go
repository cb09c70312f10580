package turnlog

import (
	"errors"
	"strings"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// afterCrash logs a restore that died as partial, and returns a fresh txn.
func (tx *txn) afterCrash(may intent) (*txn, error) {
	e, number := tx.engine, tx.state.Restoring
	mend, err := e.begin(tx.ctx, tx.meter, rescues)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(mend.logPartial(), mend.discard()); err != nil {
		if may != peeks {
			return nil, err
		}
		// Reading must work even on a full disk.
		tx.warn("Restore %d was cut short, and cannot be logged yet: %v.", number, explain(e.ws, err))
		return tx, nil
	}
	if tx, err = e.begin(tx.ctx, tx.meter, may); err == nil {
		tx.notices.Warnings = mend.notices.Warnings
		tx.warn("Restore %d was cut short, and is logged as partial. Repeat it to finish it, or take it back with `undo redo`.", number)
	}
	return tx, err
}

func (tx *txn) logPartial() error {
	turn, err := tx.edit(tx.state.Restoring)
	if err != nil {
		return err
	}
	planned, err := tx.changes(turn.Changes)
	if err != nil {
		return err
	}
	// This comes first, since it may give a displaced file its name back.
	before := func(path string) objects.Node {
		if path == "" {
			return objects.Node{Kind: objects.Dir, Mode: tx.state.Root.Mode}
		}
		return tx.nodeAt(turn.Base.Tree, path)
	}
	if err := tx.engine.files.CleanUp(tx.ctx, turn.Number, planned, before); err != nil {
		tx.warn("Restore %d has left files behind: %s.", turn.Number, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	var applied []objects.Change
	for _, c := range planned {
		found, err := tx.engine.files.Probe(tx.ctx, c.Path, c.After.Size, worktree.HashOnly{})
		if err != nil {
			return err
		}
		halfWay := c.Before.Kind != c.After.Kind && (found.Kind == objects.Absent || found.Kind == objects.Dir && c.After.Kind == objects.Dir)
		if found != c.Before && (found == c.After || halfWay) {
			c.After = found
			applied = append(applied, c)
		}
	}
	return tx.finishRestore(turn, applied)
}
