package turnlog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/wire"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// Forget implements [Service].
func (e *Engine) Forget(ctx context.Context, req ForgetRequest) (ForgetResult, error) {
	return transact(ctx, e, "forget", rescues, func(tx *txn) (result ForgetResult, err error) {
		paths, err := tx.filter(req.Paths)
		switch {
		case err != nil:
			return result, err
		case len(paths) == 0:
			return result, usage("name the files to forget", "no path is given")
		case slices.ContainsFunc(paths, tx.holdsRoot):
			return result, usage("`undo workspaces` can remove its whole history", "the workspace itself cannot be forgotten")
		case !e.ws.HasStore(): // a store may hold files before it has a turn
			return result, noHistory(e.ws)
		}
		e.paths = nil
		if result.Paths = paths; req.Lift {
			err = tx.lift(paths)
		} else {
			result.Turns, err = tx.forget(paths)
		}
		result.Notices = tx.notices
		return result, err
	})
}

func (h *history) holdsRoot(path string) bool {
	_, inside := workspace.Within(h.absolute(path), h.engine.ws.Root)
	return inside
}

func (tx *txn) lift(paths []string) error {
	for _, path := range paths {
		if forgotten, err := readRecord(tx.store, forgottenPrefix+path, (*wire.Reader).Bool); err != nil {
			return err
		} else if !forgotten {
			return &Error{CodeUnknownRef, quote(path) + " is not forgotten", "`undo status` lists what is not covered"}
		}
		tx.batch[forgottenPrefix+path] = nil
	}
	return tx.commit()
}

// forgetting rewrites history without some paths.
type forgetting struct {
	*txn
	paths objects.Filter
	// gone collects the contents that the paths had.
	gone     *reach
	contents map[cas.ID]bool
	// found holds the paths that history has heard of.
	found map[string]bool
}

func (tx *txn) forget(paths objects.Filter) (touched int, err error) {
	f := &forgetting{txn: tx, paths: paths, contents: make(map[cas.ID]bool), found: make(map[string]bool)}
	f.gone = tx.newReach(func(id cas.ID, _ string) error { f.contents[id] = true; return nil })
	turns, err := tx.allTurns()
	if err != nil {
		return 0, err
	}
	for i := range turns {
		before := turns[i].Encode()
		if err := f.turn(&turns[i]); err != nil {
			return 0, err
		}
		if !slices.Equal(before, turns[i].Encode()) {
			tx.edited[turns[i].Number] = &turns[i]
			touched++
		}
	}
	if tx.state.Seen.Tree, err = f.tree("", tx.state.Seen.Tree); err != nil {
		return 0, err
	}
	for _, path := range paths {
		tx.batch[forgottenPrefix+path] = wire.AppendBool(nil, true)
	}
	var heldErr error
	keep := func(entry *objects.Entry) bool {
		if entry.Kind == objects.Dir {
			id, err := f.tree(entry.Name, entry.ID)
			entry.ID, heldErr = id, errors.Join(heldErr, err)
		}
		return !paths.Selects(entry.Name)
	}
	held, err := tx.sweepRecords(turns, keep)
	if err = errors.Join(err, heldErr, tx.write(nil)); err != nil {
		return 0, err
	}
	f.warnOfMisses()
	return touched, f.purge(turns, held)
}

// warnOfMisses tells of what a person may wrongly believe to be erased.
func (f *forgetting) warnOfMisses() {
	ours, told := f.engine.ws, make(map[string]bool)
	for _, path := range f.paths {
		if !f.found[path] {
			f.warn("No turn held %q. Paths are literal, and letter case counts.", path)
		}
		for other := (workspace.Workspace{Home: ours.Home, Root: f.absolute(path)}); !told[other.Root]; other.Root = filepath.Dir(other.Root) {
			if told[other.Root] = true; other != ours && other.HasStore() {
				f.warn("%q has a history of its own, which may hold %q too. Forget it there as well.", other.Root, path)
			}
		}
	}
}

// purge drops all that the rewritten history does not need, and says where a
// forgotten content lives on.
func (f *forgetting) purge(turns []objects.Turn, held []objects.Entry) error {
	live, err := f.store.NewLiveSet()
	if err != nil {
		return err
	}
	delete(f.contents, cas.Sum(nil))
	delete(f.contents, objects.EmptyTree())
	copies := make(map[string]bool)
	reach := f.newReach(func(id cas.ID, path string) error {
		if f.contents[id] && len(copies) < 10 {
			copies[quote(path)] = true
		}
		return live.Add(id)
	})
	if err := reach.all(turns, held); err != nil {
		return err
	}
	if err := f.collect(live, cas.Purge); err != nil {
		return err
	}
	if len(copies) > 0 {
		f.warn("The same bytes are still recorded as %s. Forget those too.", strings.Join(slices.Sorted(maps.Keys(copies)), ", "))
	}
	// Files that a repair set aside cannot be searched, only deleted.
	return os.RemoveAll(filepath.Join(f.engine.ws.StoreDir(), cas.SetAsideDir))
}

func (f *forgetting) turn(turn *objects.Turn) (err error) {
	for _, tree := range []*cas.ID{&turn.Base.Tree, &turn.End.Tree} {
		if *tree, err = f.tree("", *tree); err != nil {
			return err
		}
	}
	for _, list := range []*objects.ChangeList{&turn.Changes, &turn.Edits} {
		changes, err := f.changes(*list)
		if err != nil {
			return fmt.Errorf("turn %d: %w", turn.Number, err)
		}
		kept := slices.DeleteFunc(slices.Clone(changes), func(c objects.Change) bool {
			forgotten := false
			for _, path := range f.paths {
				if objects.Under(c.Path, path) {
					forgotten, f.found[path], f.contents[c.Before.ID], f.contents[c.After.ID] = true, true, true, true
				}
			}
			return forgotten
		})
		if err := f.replace(list, kept); err != nil {
			return err
		}
	}
	return nil
}

// tree returns the tree of dir with a mark for each of the paths that it holds.
func (f *forgetting) tree(dir string, id cas.ID) (cas.ID, error) {
	marks := make(map[string]objects.Node)
	for _, whole := range f.paths {
		if id.IsZero() || filepath.IsAbs(whole) || whole == dir || !objects.Under(whole, dir) {
			continue
		}
		path := strings.TrimPrefix(whole[len(dir):], "/")
		node, err := objects.Lookup(f, id, path)
		if err == nil {
			err = f.gone.node("", path, node)
		}
		if err != nil {
			return cas.ID{}, err
		}
		f.found[whole] = f.found[whole] || node.Kind != objects.Absent
		if node.Kind != objects.Absent && node.Kind != objects.Uncovered {
			marks[path] = objects.Mark(objects.Forgotten, node.Kind == objects.Dir)
		}
	}
	if len(marks) == 0 {
		return id, nil
	}
	return objects.Edit(f, id, marks)
}
