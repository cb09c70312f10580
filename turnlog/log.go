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
		passedEdits := &result.LaterEdits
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
			if !inSession {
				continue
			}
			touched, err := h.narrow(&described, turn, filter, req)
			switch {
			case err != nil:
				return result, err
			case touched && (req.All || turn.Counts()):
				result.Turns = append(result.Turns, described)
				passedEdits = &result.Turns[len(result.Turns)-1].EarlierEdits
			case described.Edits.Total() > 0:
				*passedEdits = append(*passedEdits, OwnEdits{turn.Number, described.Edits})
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

// narrow fills in what a log says of the selected paths, and reports whether the
// turn touched any.
func (h *history) narrow(described *Turn, turn objects.Turn, filter objects.Filter, req LogRequest) (touched bool, err error) {
	if len(filter) == 0 && !req.Files && !req.Changes {
		return true, nil
	}
	changes, err := h.changes(turn.Changes)
	if err != nil {
		return false, err
	}
	own, most := selected(changes, filter), h.settings.ListFilesPerTurn
	if req.Files {
		files := describeNet(own)
		described.Files = files[:min(len(files), most)]
	}
	if req.Changes {
		each := slices.DeleteFunc(describeEach(turn, changes), func(c Change) bool { return !filter.Selects(c.Path) })
		described.Changes, described.MoreChanges = each[:min(len(each), most)], max(len(each)-most, 0)
	}
	if len(filter) == 0 {
		return true, nil
	}
	edits, err := h.changes(turn.Edits)
	described.Edits = countsOf(objects.Summarize(turn.Edits.ID, selected(edits, filter)))
	return len(own) > 0, err
}

func selected(changes []objects.Change, filter objects.Filter) []objects.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c objects.Change) bool { return !c.Visible() || !filter.Selects(c.Path) })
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
