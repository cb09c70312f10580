package turnlog

import (
	"context"
	"slices"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/refs"
)

// Tag implements [Service].
func (e *Engine) Tag(ctx context.Context, req TagRequest) (TagResult, error) {
	return transact(ctx, e, "tag", rescues, func(tx *txn) (TagResult, error) {
		target, err := tx.resolveTurn(req.Ref, "")
		if err != nil && !req.Delete {
			return TagResult{}, err
		}
		old, err := tx.checkTag(req.Name, target.Number, req.Force || req.Delete)
		if err != nil {
			return TagResult{}, err
		}
		if req.Delete && old == 0 {
			return TagResult{}, &Error{CodeUnknownRef, "no turn is tagged " + quote(req.Name), "`undo log --all` shows the tags"}
		}
		var turn *objects.Turn
		if old != 0 {
			if turn, err = tx.edit(old); err != nil {
				return TagResult{}, err
			}
			turn.Tags = slices.DeleteFunc(turn.Tags, func(tag string) bool { return tag == req.Name })
			tx.batch[tagPrefix+req.Name] = nil
		}
		if !req.Delete {
			if turn, err = tx.edit(target.Number); err != nil {
				return TagResult{}, err
			}
			tx.addTag(req.Name, turn)
		}
		err = tx.commit()
		return TagResult{tx.notices, req.Name, tx.describe(*turn)}, err
	})
}

// checkTag returns the turn that has the tag now, and refuses to move it unasked.
func (tx *txn) checkTag(name string, to int, force bool) (int, error) {
	if err := refs.CheckTag(name); err != nil {
		return 0, usage("choose a name such as before-refactor", "%v", err)
	}
	old, err := tx.Tagged(name)
	if err == nil && old != 0 && old != to && !force {
		err = failure("choose another name, or move the tag with `undo tag --force`", "turn %d already has the tag %q", old, name)
	}
	return old, err
}

func (tx *txn) addTag(name string, turn *objects.Turn) {
	turn.Tags = append(turn.Tags, name)
	tx.batch[tagPrefix+name] = encodeNumber(turn.Number)
}
