package turnlog

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

// One lost directory can cost many turns, since its later versions are stored as
// deltas against it. But history says twice what each turn did: in its two trees
// and in its list of changes.

// retrace works out lost trees from their neighbours in history. A tree that
// comes out right has the lost one's ID, and so heals it. Any other is garbage.
func (a *audit) retrace() error {
	type stride struct {
		from, to cas.ID
		changes  objects.ChangeList
	}
	var strides []stride // newest first
	for i, turn := range a.turns {
		strides = append(strides, stride{turn.Base.Tree, turn.End.Tree, turn.Changes})
		if i+1 < len(a.turns) {
			strides = append(strides, stride{a.turns[i+1].End.Tree, turn.Base.Tree, turn.Edits})
		}
	}
	for _, s := range strides {
		changes, _ := a.changes(s.changes)
		a.derive(s.from, s.to, slices.Backward(changes), func(c objects.Change) objects.Node { return c.Before })
	}
	for _, s := range slices.Backward(strides) {
		changes, _ := a.changes(s.changes)
		a.derive(s.to, s.from, slices.All(changes), func(c objects.Change) objects.Node { return c.After })
	}
	return a.write(nil)
}

// derive tries to make a tree, if any of it is lost, by putting one side of some
// changes into another.
func (a *audit) derive(want, known cas.ID, changes iter.Seq2[int, objects.Change], side func(objects.Change) objects.Node) {
	if len(a.lost(objects.Root(want))) == 0 {
		return
	}
	nodes := make(map[string]objects.Node)
	for _, c := range changes {
		if !c.Outside() {
			nodes[c.Path] = side(c)
		}
	}
	_, _ = objects.Edit(wholeTrees{a.txn}, known, nodes) // the known tree may be lost too
}

// wholeTrees stores no tree as a delta, since a lost one may be the base of others.
type wholeTrees struct{ *txn }

func (w wholeTrees) PutTree(tree objects.Tree, _ cas.ID) (cas.ID, error) {
	return w.txn.PutTree(tree, cas.ID{})
}

// veil stands in for one lost tree of a turn, so that the other can be kept. It
// marks as lost every name that the lost tree may have held.
func (a *audit) veil(other cas.ID, changes []objects.Change) (cas.ID, error) {
	folders := make(map[string]bool)
	for _, c := range changes {
		if name, _, deeper := strings.Cut(c.Path, "/"); !c.Outside() {
			folders[name] = deeper
		}
	}
	for _, id := range []cas.ID{a.live.ID(), other} {
		tree, err := a.Tree(id)
		if err != nil {
			return cas.ID{}, err
		}
		for _, entry := range tree {
			folders[entry.Name] = entry.Kind == objects.Dir || entry.Folder
		}
	}
	var veil objects.Tree
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		veil = append(veil, objects.Entry{Name: name, Node: objects.Mark(objects.Lost, folders[name])})
	}
	return a.PutTree(veil, cas.ID{})
}
