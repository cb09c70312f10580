package turnlog

import (
	"context"
	"fmt"
	"slices"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/refs"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// Checkout implements [Service].
func (e *Engine) Checkout(ctx context.Context, req CheckoutRequest) (RestoreResult, error) {
	prepare := func(r *restoration) (func() error, error) {
		if req.Ref == "" {
			return nil, usage("`undo checkout turn~1` goes back one turn", "the ref is missing")
		}
		ref, err := r.parse(req.Ref)
		if err != nil {
			return nil, err
		}
		r.only, err = r.insideFilter(req.Paths)
		return func() error { return r.checkout(ref, req.Session) }, err
	}
	w := way{kind: objects.CheckoutTurn, dryRun: req.DryRun, force: req.Force, prepare: prepare}
	if len(req.Paths) > 0 {
		w.session = req.Session
	}
	return e.restore(ctx, w)
}

func (r *restoration) checkout(ref refs.Ref, session string) error {
	target, err := r.resolver(session).State(ref)
	if err != nil {
		return err
	}
	r.label, r.since = "checkout "+ref.String(), target.Moment
	r.ownSession = target.Turn.Session
	if len(r.only) == 0 {
		r.aside, r.moveTo = true, target.Head
	}
	if err := r.findOvertaken(target); err != nil {
		return err
	}
	changes, err := r.changesTo(target.Moment)
	if err != nil {
		return err
	}
	if err := r.requireKnown(target.Moment); err != nil {
		return err
	}

	var skipped []string
	for _, c := range changes {
		step := &worktree.Step{Path: c.Path, Live: c.Before, Want: c.After, Implied: c.Implied}
		switch {
		case len(skipped) > 0 && objects.Filter(skipped).Selects(c.Path):
			continue
		case c.After.Kind == objects.Uncovered:
			r.unknown = append(r.unknown, objects.Entry{Name: c.Path, Node: c.After})
			continue
		case c.Before.Kind == objects.Uncovered && c.After.Kind == objects.Absent:
			continue
		case c.After.Kind != objects.Dir && r.live.IsRepo(c.Path):
			// Its history is in no tree, and would be left without its files.
			step.Err = &refusal{action: Skipped, reason: "a repository that did not exist then is left whole", harmless: c.After.Kind == objects.Absent}
			step.Implied, skipped = false, append(skipped, c.Path)
		}
		if err := r.plan.Add(r.ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// changesTo returns the changes from the live files to a state, with its
// stand-ins, parents first.
func (r *restoration) changesTo(state objects.Moment) ([]objects.Change, error) {
	// Read this way round, a diff tells what the state holds where the live
	// tree has a mark, and stops where the state has one.
	changes, err := objects.Diff(r, state.Tree, r.live.ID(), r.only)
	if err != nil {
		return nil, err
	}
	standIns, err := r.standIns(state)
	if err != nil {
		return nil, err
	}
	for _, standIn := range standIns {
		live, err := objects.Lookup(r, r.live.ID(), standIn.Name)
		if err != nil {
			return nil, err
		}
		more, err := objects.DiffAt(r, standIn.Name, standIn.Node, live, r.only)
		if err != nil {
			return nil, err
		}
		changes = append(slices.DeleteFunc(changes, func(c objects.Change) bool { return objects.Under(c.Path, standIn.Name) }), more...)
	}
	for i := range changes {
		changes[i].Before, changes[i].After = changes[i].After, changes[i].Before
	}
	return changes, nil
}

// requireKnown refuses a path that is in neither the state nor the workspace,
// which is most likely mistyped.
func (r *restoration) requireKnown(state objects.Moment) error {
	for _, path := range r.only {
		node, err := r.lookup(state, path)
		if err != nil {
			return err
		}
		if node.Kind == objects.Absent && r.live.Lookup(path).Kind == objects.Absent {
			return &Error{CodeUnknownRef, fmt.Sprintf("%q exists neither then nor now; nothing was changed", path),
				"paths are literal; `undo log -- PATH` lists the turns that changed one"}
		}
	}
	return nil
}

// findOvertaken finds the turns that differ between the head's line and the
// target's, and the head's that went on after the target.
func (r *restoration) findOvertaken(target refs.State) error {
	ours, theirs := r.state.Head, target.Head
	for ours != 0 || theirs != 0 {
		turn, err := r.turn(max(ours, theirs))
		if err != nil {
			return err
		}
		if ours == theirs && turn.End.Time <= target.Time {
			break
		}
		r.overtaken = append(r.overtaken, turn)
		if ours > theirs && turn.Counts() && r.aside {
			r.targets = append(r.targets, turn)
		}
		if ours == turn.Number {
			ours = turn.Parent
		}
		if theirs == turn.Number {
			theirs = turn.Parent
		}
	}
	return nil
}
