package turnlog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

// repair keeps a salvage, stores the live files again, and then marks what is
// still lost as not covered, so that no restore takes it for absent.
func (e *Engine) repair(ctx context.Context, meter *meter, salvaged *cas.Salvaged) (result FsckResult, err error) {
	// Whatever comes of it, the last scan's blobs are no longer known to be stored.
	e.files.Forget()
	if result.SetAside, err = salvaged.Keep(); err != nil {
		return result, err
	}
	tx, err := e.begin(ctx, meter, rescues)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, tx.discard()) }()
	before, err := tx.audit()
	if err != nil {
		return result, err
	}

	if err := tx.scan(look{}); err != nil {
		tx.warn("Nothing could be healed from the live files: %v.", err)
	}
	if err := tx.write(nil); err != nil {
		return result, err
	}
	after, err := tx.audit()
	if err == nil && len(after.damage) > 0 {
		if err = after.retrace(); err == nil {
			after, err = tx.audit()
		}
	}
	if err != nil {
		return result, err
	}
	if err := after.prune(salvaged.LostCommits); err != nil {
		return result, err
	}

	result.Notices, result.Damage, result.Repaired = tx.notices, compareDamage(before.damage, after.damage), true
	return result, salvaged.Mended()
}

// compareDamage says what has become of each fault.
func compareDamage(before, after []Damage) []Damage {
	type fault struct{ path, problem string }
	left := make(map[fault]Damage, len(after))
	for _, damage := range after {
		left[fault{damage.Path, damage.Problem}] = damage
	}
	outcome := []Damage{}
	for _, damage := range before {
		// One version of a path may be healed and another gone for good.
		if lost, found := left[fault{damage.Path, damage.Problem}]; found {
			delete(left, fault{damage.Path, damage.Problem})
			damage = lost
		} else {
			damage.Healed = true
		}
		outcome = append(outcome, damage)
	}
	// A directory that is healed may show more losses beneath it.
	for _, damage := range after {
		if _, found := left[fault{damage.Path, damage.Problem}]; found {
			outcome = append(outcome, damage)
		}
	}
	for i, damage := range outcome {
		if damage.Path != "" && !damage.Healed {
			outcome[i].Problem = "a recorded version is lost, so going back to it leaves the path as it is"
		}
	}
	return outcome
}

// prune rewrites history without what the audit could not read.
func (a *audit) prune(lostCommits int) error {
	mended := make(map[cas.ID]cas.ID)
	var turns []objects.Turn
	for _, turn := range a.turns {
		if whole, err := a.mendTurn(&turn, mended); err != nil {
			return err
		} else if whole {
			turns = append(turns, turn)
		} else {
			a.batch[turnKey(turn.Number)] = nil
		}
	}
	if err := a.relink(turns); err != nil {
		return err
	}
	// Each may have reported a turn, whose number must never mean another.
	a.state.Last += lostCommits
	var err error
	if a.state.Seen.Tree, err = a.mend(a.state.Seen.Tree, mended); err != nil {
		return err
	}
	if a.state.Seen.Tree.IsZero() && a.state.Last > 0 {
		// With no record of the last look, the present is where history goes on.
		a.state.Seen = objects.Moment{Time: a.now}
		if a.live != nil {
			a.state.Seen.Tree = a.live.ID()
		} else if a.state.Seen.Tree, err = a.PutTree(nil, cas.ID{}); err != nil {
			return err
		}
	}
	if err := a.write(nil); err != nil {
		return err
	}
	held, err := a.sweepRecords(turns, func(entry *objects.Entry) bool { return len(a.lost(entry.Node)) == 0 })
	if err != nil {
		return err
	}
	live, err := a.store.NewLiveSet()
	if err != nil {
		return err
	}
	if err := a.newReach(adder(live)).all(turns, held); err != nil {
		return err
	}
	// Garbage must go too, since nothing has checked it.
	return a.collect(live, cas.Purge)
}

// mendTurn reports whether enough is left of the turn to keep it.
func (a *audit) mendTurn(turn *objects.Turn, mended map[cas.ID]cas.ID) (whole bool, err error) {
	base, end := &turn.Base.Tree, &turn.End.Tree
	for _, tree := range []*cas.ID{base, end} {
		if *tree, err = a.mend(*tree, mended); err != nil {
			return false, err
		}
	}
	changes, listErr := a.changes(turn.Changes)
	switch {
	case !base.IsZero() && !end.IsZero():
	case base.IsZero() && end.IsZero(), a.live == nil:
		return false, nil
	case base.IsZero():
		*base, err = a.veil(*end, changes)
	default:
		*end, err = a.veil(*base, changes)
	}
	if !a.blobs[turn.Edits.ID] {
		turn.Edits = objects.ChangeList{}
	}
	if err == nil && listErr != nil {
		// Who made the differences is no longer known.
		turn.Changes = objects.ChangeList{}
		changes, err = objects.Diff(a, turn.Base.Tree, turn.End.Tree, nil)
		for i := range changes {
			changes[i].Time, changes[i].Unsure = turn.End.Time, turn.Kind != objects.SnapshotTurn
		}
	}
	changes = slices.Clone(changes)
	for i := range changes {
		for _, node := range []*objects.Node{&changes[i].Before, &changes[i].After} {
			if len(a.lost(*node)) > 0 {
				*node = objects.Mark(objects.Lost, false)
			}
		}
	}
	return true, errors.Join(err, a.replace(&turn.Changes, changes))
}

// mend returns a tree with marks for what is lost in it, or zero if it is lost itself.
func (a *audit) mend(id cas.ID, mended map[cas.ID]cas.ID) (_ cas.ID, err error) {
	if done, found := mended[id]; found || id.IsZero() {
		return done, nil
	}
	marks := make(map[string]objects.Node)
	for _, path := range a.lost(objects.Root(id)) {
		if path == "" {
			return cas.ID{}, nil
		}
		node, err := objects.Lookup(a, id, path)
		if err != nil {
			return cas.ID{}, err
		}
		marks[path] = objects.Mark(objects.Lost, node.Kind == objects.Dir)
	}
	if mended[id], err = objects.Edit(a, id, marks); err == nil {
		// A turn's changes may be worked out from it before it is committed.
		err = a.write(nil)
	}
	return mended[id], err
}

// relink makes the other records agree with the turns that are left, given newest first.
func (a *audit) relink(turns []objects.Turn) error {
	for _, prefix := range []string{tagPrefix, keyPrefix} {
		records, err := a.store.Records(prefix)
		if err != nil {
			return err
		}
		for _, record := range records {
			a.batch[record.Key] = nil
		}
	}
	// nearest stands in for a lost turn: the newest one before it that can be a parent.
	nearest := func(number int) int {
		i, _ := slices.BinarySearchFunc(turns, number, func(t objects.Turn, number int) int { return cmp.Compare(number, t.Number) })
		for ; i < len(turns); i++ {
			if !turns[i].Aside {
				return turns[i].Number
			}
		}
		return 0
	}
	for i := range slices.Backward(turns) {
		turn := &turns[i]
		turn.Parent, turn.MovedTo, a.edited[turn.Number] = nearest(turn.Parent), nearest(turn.MovedTo), turn
		for _, tag := range turn.Tags {
			a.batch[tagPrefix+tag] = encodeNumber(turn.Number)
		}
		if turn.Key != "" {
			a.batch[keyKey(turn.Key, turn.Session)] = encodeNumber(turn.Number)
		}
	}
	if len(a.turns) > 0 && a.turns[0].Number > a.state.Last {
		newest := a.turns[0]
		a.state = state{Last: newest.Number, Head: newest.HeadAfter(), Seen: newest.End, Root: a.state.Root}
	}
	a.state.Head = nearest(a.state.Head)
	a.state.Open = slices.DeleteFunc(a.state.Open, func(open *activity) bool { return a.edited[open.Turn] == nil })
	if a.edited[a.state.Restoring] == nil {
		a.state.Restoring = 0
	}
	return nil
}
