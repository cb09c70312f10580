package turnlog

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// planAttempts is how often a restore plans anew for files that changed under it.
const planAttempts = 3

// way is one of the three ways back.
type way struct {
	kind          objects.TurnKind
	session       string
	dryRun, force bool
	// prepare checks the request before anything is scanned. It returns the
	// function that fills in the plan afterwards.
	prepare func(*restoration) (decide func() error, err error)
}

// restoration is a restore in the making.
type restoration struct {
	*txn
	plan *worktree.Plan
	// edits are the person's, which the restore is the first to see.
	edits []objects.Change

	// What a way back decides, besides the plan's steps:

	label string
	only  objects.Filter
	// targets are reported as taken back, and reverts recorded as taken back whole.
	targets []objects.Turn
	reverts []int
	// since is the oldest state that the plan goes back to.
	since objects.Moment
	// aside makes the restore nobody's parent, and moves the head to moveTo.
	aside  bool
	moveTo int
	// overtaken are the turns whose work on a restored path is undone or merged around.
	overtaken []objects.Turn
	// unknown are the paths that cannot go back, since they were not covered then.
	unknown []objects.Entry
	merged  map[string]bool
	// A checkout reports whose work it takes back, but for ownSession's.
	isCheckout bool
	ownSession string
}

var errPlanAgain = errors.New("the workspace changed under the plan")

func (e *Engine) restore(ctx context.Context, w way) (RestoreResult, error) {
	may := rescues
	if w.dryRun {
		may = peeks
	}
	if err := e.acquire(ctx, w.kind.String()); err != nil {
		return RestoreResult{}, explain(e.ws, err)
	}
	defer e.release()
	var earlier []string
	for attempt := 1; ; attempt++ {
		again := false
		result, err := transactHeld(ctx, e, w.kind.String(), may, func(tx *txn) (RestoreResult, error) {
			tx.notices.Warnings = append(earlier, tx.notices.Warnings...)
			earlier = slices.Clone(tx.notices.Warnings)
			r, err := tx.planRestore(w, attempt == planAttempts)
			if again = errors.Is(err, errPlanAgain); err != nil {
				return RestoreResult{}, err
			} else if w.dryRun {
				return r.preview()
			}
			return r.carryOut(w)
		})
		if !again {
			return result, err
		}
	}
}

func (tx *txn) planRestore(w way, lastAttempt bool) (*restoration, error) {
	r := &restoration{txn: tx, merged: make(map[string]bool), isCheckout: w.kind == objects.CheckoutTurn}
	decide, err := w.prepare(r)
	if err != nil {
		return nil, err
	}
	for _, a := range tx.state.Open {
		a.close(abandoned)
	}
	if _, r.edits, err = tx.settle("", look{statAll: r.isCheckout, statOnly: r.only}); err != nil {
		return nil, err
	}
	r.plan = tx.engine.files.NewPlan(tx.live, tx.store, tx.meter)
	r.plan.Former = func(path string) objects.Node { return tx.nodeAt(r.since.Tree, path) }
	if err := decide(); err != nil {
		return nil, err
	}
	if r.since.Time < tx.state.Root.Since && !tx.live.Empty() {
		if !w.force {
			return nil, &Error{CodeWrongRoot, fmt.Sprintf("another directory has taken the place of %q since then; nothing was changed", tx.engine.ws.Root),
				"if the project has moved, `undo workspaces` can attach its history to the new folder; to restore into this one, add --force"}
		}
		tx.state.Root.Since = 0
	}
	if err := r.keepDatabasesWhole(w.force); err != nil {
		return nil, err
	}
	if err := r.plan.Check(tx.ctx, tx.sink); err != nil {
		return nil, err
	}

	var damage error
	changed, sound := false, false
	for _, step := range r.plan.Steps() {
		sound = sound || step.Err == nil && step.Want.Kind != objects.Dir
		if errors.Is(step.Err, worktree.ErrChanged) {
			tx.engine.files.Suspect(step.Path)
			changed = true
		} else if damage == nil && errors.Is(step.Err, cas.ErrDamaged) {
			damage = fmt.Errorf("%q cannot go back, and nothing was changed: %w", step.Path, step.Err)
		}
	}
	switch {
	case changed && !lastAttempt:
		return nil, errPlanAgain
	case damage != nil && !sound:
		return nil, damage
	}
	return r, nil
}

// carryOut records the intent, applies the plan and records the outcome.
func (r *restoration) carryOut(w way) (RestoreResult, error) {
	e := r.engine
	turn := r.newTurn(w.kind, r.label)
	turn.Session = w.session
	if err := r.replace(&turn.Edits, r.edits); err != nil {
		return RestoreResult{}, err
	}
	steps := r.plan.Steps()
	if slices.ContainsFunc(steps, func(s *worktree.Step) bool { return s.Err == nil }) {
		if err := r.recordIntent(turn, steps); err != nil {
			return RestoreResult{}, err
		}
		// While the writes wait for the disk, the trees that they should leave are put.
		var ahead sync.WaitGroup
		planned := outcomes(steps)
		ahead.Go(func() { _, _ = r.treeAfter(turn.Base.Tree, planned) })
		r.plan.Apply(worktree.ApplyOptions{Turn: turn.Number, RootMode: r.state.Root.Mode, Step: e.options.Step})
		ahead.Wait()
		e.options.Step("restore.outcome")
	}

	applied := outcomes(steps)
	result := r.report(steps)
	r.giveUpIfStuck(applied, result, turn.Parent)
	turn.Aside, turn.MovedTo, turn.Partial, turn.Reverts = r.aside, r.moveTo, false, r.reverts
	err := r.recordOutcome(turn, applied, &result)
	if err != nil && len(applied) == 0 {
		return RestoreResult{}, err
	} else if err != nil {
		// The files have changed, so this is no plain failure.
		result.Incomplete = true
		r.warn("The files are restored, but that could not be logged: %v. The next command will log it as partial.", explain(e.ws, err))
	}
	result.Notices, result.Turn = r.notices, new(r.describe(*turn))
	return result, nil
}

// giveUpIfStuck keeps a restore that could change nothing from counting as done,
// so that the same command can be tried again.
func (r *restoration) giveUpIfStuck(applied []objects.Change, result RestoreResult, head int) {
	if len(applied) > 0 || !result.Incomplete {
		return
	}
	if r.reverts = nil; r.aside {
		r.moveTo = head
	}
}

// recordIntent commits everything that the plan may destroy, and the restore as
// it would have to be logged if it died: partial, and with the head unmoved, so
// that the same command finishes it.
func (r *restoration) recordIntent(turn *objects.Turn, steps []*worktree.Step) error {
	turn.Aside, turn.MovedTo, turn.Partial = true, turn.Parent, true
	r.state.Head, r.state.Restoring = turn.Parent, turn.Number
	for _, step := range steps {
		if step.Err == nil && r.merged[step.Path] && step.Content != nil {
			if _, err := r.sink.Put(step.Content, cas.ID{}); err != nil {
				return err
			}
		}
	}
	if err := r.replace(&turn.Changes, outcomes(steps)); err != nil {
		return err
	}
	// This is the last moment at which the restore can be called off.
	if err := r.ctx.Err(); err != nil {
		return err
	}
	r.engine.options.Step("restore.intent")
	return r.commit()
}

// outcomes returns what the steps do, or have done.
func outcomes(steps []*worktree.Step) (changes []objects.Change) {
	for _, step := range steps {
		if after := step.Outcome(); after != step.Live {
			changes = append(changes, objects.Change{Path: step.Path, Before: step.Live, After: after, Implied: step.Implied})
		}
	}
	return changes
}

func (r *restoration) recordOutcome(turn *objects.Turn, applied []objects.Change, result *RestoreResult) error {
	if err := r.tell(turn, applied); err != nil {
		return err
	}
	if err := r.finishRestore(turn, applied); err != nil {
		return err
	}
	return r.complete(result, turn.HeadAfter(), applied)
}

// finishRestore logs what a restore wrote. The tree that it leaves is worked
// out, not scanned, so that it owns no write but its own.
func (tx *txn) finishRestore(turn *objects.Turn, applied []objects.Change) (err error) {
	tx.now++
	turn.End = turn.Base
	turn.End.Time = tx.now
	if turn.End.Tree, err = tx.treeAfter(turn.Base.Tree, applied); err != nil {
		return err
	}
	if err := tx.replace(&turn.Changes, tx.dated(applied)); err != nil {
		return err
	}
	// A root that the restore has made again is the same workspace.
	if tx.live == nil || tx.live.Missing {
		tx.state.Root.Identity = tx.engine.files.Identity()
	}
	tx.edited[turn.Number] = turn
	tx.state.Head, tx.state.Seen, tx.state.Restoring = turn.HeadAfter(), turn.End, 0
	return tx.commit()
}

func (tx *txn) treeAfter(tree cas.ID, changes []objects.Change) (cas.ID, error) {
	nodes := make(map[string]objects.Node, len(changes))
	for _, c := range changes {
		if !c.Outside() {
			nodes[c.Path] = c.After
		}
	}
	return objects.Edit(tx, tree, nodes)
}

// nodeAt is a lookup whose answer is only a hint: absent if it is not known.
func (h *history) nodeAt(tree cas.ID, path string) (node objects.Node) {
	if !filepath.IsAbs(path) {
		node, _ = objects.Lookup(h, tree, path)
	}
	return node
}
