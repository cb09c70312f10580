package turnlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/refs"
)

// Revert implements [Service].
func (e *Engine) Revert(ctx context.Context, req RevertRequest) (RestoreResult, error) {
	prepare := func(r *restoration) (func() error, error) {
		ref, err := r.parse(req.Ref)
		if err != nil {
			return nil, err
		}
		if req.Pending && req.Ref != "" {
			return nil, usage("", "name a turn or ask for the pending one, not both")
		}
		r.only, err = r.filter(req.Paths)
		return func() error { return r.revert(ref, req) }, err
	}
	return e.restore(ctx, way{objects.RevertTurn, req.Session, req.DryRun, req.Force, prepare})
}

func (r *restoration) revert(ref refs.Ref, req RevertRequest) (err error) {
	if r.targets, err = r.revertTargets(ref, req); err != nil {
		return err
	}
	r.label = "revert " + ref.String()
	if len(r.targets) == 1 && ref.Change == 0 {
		r.label = fmt.Sprintf("revert %d", r.targets[0].Number)
		if label := r.targets[0].Label; label != "" {
			r.label = cut(r.label + ": " + label)
		}
	}
	var changes []objects.Change
	for _, turn := range slices.Backward(r.targets) {
		own, err := r.changes(turn.Changes)
		if err != nil {
			return err
		}
		changes = append(changes, own...)
	}
	if len(r.targets) > 1 {
		changes = inTimeOrder(changes)
	}
	all := len(objects.Net(changes))
	if ref.Change > 0 {
		if changes, err = fromChange(changes, ref); err != nil {
			return err
		}
	}
	if changes, err = r.selected(changes); err != nil {
		return err
	}
	if whole := ref.Change == 0 && len(r.only) == 0 || len(objects.Net(changes)) == all && ref.Change <= 1; whole {
		for _, turn := range r.targets {
			r.reverts = append(r.reverts, turn.Number)
		}
	}
	return r.takeBack(changes, reversal{force: req.Force, unsure: req.Unsure, outside: req.Outside})
}

// inTimeOrder interleaves the changes of turns that may have overlapped. A
// change that several of them hold is kept once, and is sure if any is sure of it.
func inTimeOrder(changes []objects.Change) []objects.Change {
	slices.SortStableFunc(changes, func(a, b objects.Change) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), strings.Compare(a.Path, b.Path))
	})
	var ordered []objects.Change
	for _, c := range changes {
		if last := len(ordered) - 1; last >= 0 && ordered[last].Time == c.Time && ordered[last].Path == c.Path && ordered[last].After == c.After {
			ordered[last].Unsure = ordered[last].Unsure && c.Unsure
		} else {
			ordered = append(ordered, c)
		}
	}
	return ordered
}

// revertTargets returns the turns that a request names, newest first.
func (r *restoration) revertTargets(ref refs.Ref, req RevertRequest) (targets []objects.Turn, err error) {
	resolver := r.resolver(req.Session)
	if req.Pending {
		return r.pending(req.Session)
	}
	if ref == (refs.Ref{}) && req.Session != "" {
		// A session whose turns changed nothing has nothing to take back.
		if s, err := readRecord(r.store, sessionPrefix+req.Session, readSession); err != nil {
			return nil, err
		} else if s.Latest != 0 {
			for turn, err := range resolver.Counted(r.state.Head) {
				return []objects.Turn{turn}, err
			}
			r.warn("Session %q has changed no files.", req.Session)
			return nil, nil
		}
	}
	first, err := resolver.Turn(ref)
	if err != nil {
		return nil, err
	}
	if !ref.Onward {
		if req.Session != "" && first.Session != req.Session && !slices.Contains(first.Affected, req.Session) {
			return nil, &Error{CodeUnknownRef, fmt.Sprintf("turn %d is not of session %q", first.Number, req.Session), "`undo log --session` lists its turns"}
		}
		return []objects.Turn{first}, nil
	}
	for turn, err := range resolver.Counted(r.state.Head) {
		if err != nil || turn.Number < first.Number {
			return targets, err
		}
		targets = append(targets, turn)
	}
	return targets, nil
}

// pending finds the newest turn that is neither a restore nor reverted.
func (r *restoration) pending(session string) ([]objects.Turn, error) {
	reverted := make(reversals)
	for turn, err := range refs.Ancestry(r, r.state.Head) {
		if err != nil {
			return nil, err
		}
		if reverted.note(turn) == 0 && !turn.Kind.Restores() && turn.Changes.Visible > 0 && (session == "" || turn.Session == session) {
			return []objects.Turn{turn}, nil
		}
	}
	return nil, &Error{CodeNoHistory, "no turn is left to take back", "`undo status` shows your own unrecorded edits, and `undo checkout turn` takes those back"}
}

// fromChange returns one change, the later ones to its path, and the
// directories that came or went with that.
func fromChange(changes []objects.Change, ref refs.Ref) ([]objects.Change, error) {
	visible := 0
	start := slices.IndexFunc(changes, func(c objects.Change) bool {
		if c.Visible() {
			visible++
		}
		return visible == ref.Change
	})
	if start < 0 {
		return nil, &Error{CodeUnknownRef, fmt.Sprintf("turn %d has no change %s", ref.Number, ref), fmt.Sprintf("`undo show %d` lists its changes", ref.Number)}
	}
	var picked []objects.Change
	for i, c := range changes {
		path := changes[start].Path
		if i >= start && c.Path == path || c.Implied && objects.Under(path, c.Path) {
			picked = append(picked, c)
		}
	}
	return picked, nil
}

// selected returns the changes to the requested paths, and refuses a path that has none.
func (r *restoration) selected(changes []objects.Change) ([]objects.Change, error) {
	for _, path := range r.only {
		if !slices.ContainsFunc(changes, func(c objects.Change) bool { return objects.Under(c.Path, path) }) {
			return nil, &Error{CodeUnknownRef, fmt.Sprintf("that turn did not change %q; nothing was changed", path), "`undo log -- PATH` lists the turns that did"}
		}
	}
	return slices.DeleteFunc(changes, func(c objects.Change) bool {
		return !r.only.Selects(c.Path) && (!c.Implied || !r.only.LeadsTo(c.Path))
	}), nil
}
