package turnlog

import (
	"context"
	"iter"
	"slices"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/refs"
)

// Log implements [Service].
func (e *Engine) Log(ctx context.Context, req LogRequest) (LogResult, error) {
	return read(ctx, e, "log", func(h *history) (LogResult, error) {
		result := LogResult{Notices: h.notices, Turns: []Turn{}}
		filter, err := h.filter(req.Paths)
		if err != nil {
			return result, err
		}
		reverted, ancestor, back := make(reversals), h.state.Head, 0
		for turn, err := range h.newestFirst(req.All) {
			if err != nil {
				return result, err
			}
			described := h.describe(turn)
			inSession := req.Session == "" || turn.Session == req.Session
			if turn.Number != ancestor {
				described.Undone = !turn.Aside
			} else {
				ancestor, described.RevertedBy = turn.Parent, reverted.note(turn)
				if turn.Counts() && inSession {
					described.Ref = refs.Ref{Back: back}.String()
					back++
				}
			}
			if !inSession || !req.All && !turn.Counts() {
				continue
			}
			if listed, err := h.addFiles(&described, turn, filter, req.Files); err != nil {
				return result, err
			} else if listed {
				result.Turns = append(result.Turns, described)
			}
			if req.Limit > 0 && len(result.Turns) == req.Limit {
				break
			}
		}
		return result, nil
	})
}

// newestFirst yields the head's ancestry, or every turn. Either way it reads
// only as far as it is asked to.
func (h *history) newestFirst(all bool) iter.Seq2[objects.Turn, error] {
	if !all {
		return refs.Ancestry(h, h.state.Head)
	}
	return func(yield func(objects.Turn, error) bool) {
		number := h.state.Last
		for ; number > 0; number-- {
			turn, found, err := h.Turn(number)
			if !found && err == nil {
				break // past here turns have been dropped, perhaps by the thousand
			}
			if !yield(turn, err) || err != nil {
				return
			}
		}
		if number == 0 {
			return
		}
		turns, err := h.allTurns()
		if err != nil {
			yield(objects.Turn{}, err)
		}
		for _, turn := range turns {
			if turn.Number < number && !yield(turn, nil) {
				return
			}
		}
	}
}

// addFiles reports whether the turn touched a selected path, and lists some.
func (h *history) addFiles(described *Turn, turn objects.Turn, filter objects.Filter, list bool) (bool, error) {
	if len(filter) == 0 && !list {
		return true, nil
	}
	changes, err := h.changes(turn.Changes)
	changes = slices.DeleteFunc(slices.Clone(changes), func(c objects.Change) bool { return !c.Visible() || !filter.Selects(c.Path) })
	if list {
		files := describeNet(changes)
		described.Files = files[:min(len(files), h.settings.ListFilesPerTurn)]
	}
	return len(filter) == 0 || len(changes) > 0, err
}

// reversals works out which turns stand reverted, from turns that are noted
// newest first. A restore that was itself taken back reverts nothing.
type reversals map[int]int

// note returns the restore that has taken the turn back, or zero.
func (r reversals) note(turn objects.Turn) int {
	by := r[turn.Number]
	for _, number := range turn.Reverts {
		if by == 0 && r[number] == 0 {
			r[number] = turn.Number
		}
	}
	return by
}
