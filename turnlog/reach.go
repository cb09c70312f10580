package turnlog

import (
	"fmt"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

// reach visits every blob that history refers to, each tree once.
type reach struct {
	*txn
	// blob is called with each blob, and the path at which it was first found.
	blob  func(id cas.ID, path string) error
	trees map[cas.ID]bool
	// visited holds the last version of each directory that differs between
	// turns. The next version has most of its entries, which need no second visit.
	visited map[string]objects.Tree
}

func (tx *txn) newReach(blob func(cas.ID, string) error) *reach {
	return &reach{txn: tx, blob: blob, trees: make(map[cas.ID]bool)}
}

func (r *reach) node(dir, name string, node objects.Node) error {
	if node.ID.IsZero() || node.Kind == objects.Dir && r.trees[node.ID] {
		return nil
	}
	path := objects.Join(dir, name)
	if err := r.blob(node.ID, path); err != nil {
		return fmt.Errorf("%q: %w", path, err)
	}
	if node.Kind != objects.Dir {
		return nil
	}
	r.trees[node.ID] = true
	r.meter.Add(1)
	tree, err := decodeBlob(r.store, node.ID, objects.DecodeTree)
	if err != nil {
		return err
	}
	done := r.visited[path]
	for _, entry := range tree {
		for len(done) > 0 && done[0].Name < entry.Name {
			done = done[1:]
		}
		if len(done) > 0 && done[0] == entry {
			done = done[1:]
		} else if err := r.node(path, entry.Name, entry.Node); err != nil {
			return err
		}
	}
	if r.visited != nil {
		r.visited[path] = tree
	}
	return r.ctx.Err()
}

// rootsOf returns the nodes that a turn names directly.
func rootsOf(turn objects.Turn, changes []objects.Change) []objects.Entry {
	roots := []objects.Entry{
		{Node: objects.Root(turn.Base.Tree)}, {Node: objects.Root(turn.End.Tree)},
		{Node: objects.Node{ID: turn.Changes.ID}}, {Node: objects.Node{ID: turn.Edits.ID}},
	}
	for _, c := range changes {
		roots = append(roots, objects.Entry{Name: c.Path, Node: c.Before}, objects.Entry{Name: c.Path, Node: c.After})
	}
	return roots
}

func (r *reach) turn(turn objects.Turn) error {
	changes, err := r.changes(turn.Changes)
	if err == nil {
		err = r.entries(rootsOf(turn, changes))
	}
	if err != nil {
		return fmt.Errorf("turn %d: %w", turn.Number, err)
	}
	if r.visited == nil { // the first turn has every directory, most of which never come up again
		r.visited = make(map[string]objects.Tree)
	}
	return nil
}

// all visits some turns, and nodes that are held outside them.
func (r *reach) all(turns []objects.Turn, held []objects.Entry) error {
	r.meter.Stage("marking", 0)
	for _, turn := range turns {
		if err := r.turn(turn); err != nil {
			return err
		}
	}
	return r.entries(held)
}

func (r *reach) entries(entries []objects.Entry) error {
	for _, entry := range entries {
		if err := r.node("", entry.Name, entry.Node); err != nil {
			return err
		}
	}
	return nil
}

// sweepRecords passes each node that is held outside the turns to keep, which
// may change it, and returns those that it kept. Sessions and captures that none
// of the kept turns could need are dropped first.
func (tx *txn) sweepRecords(kept []objects.Turn, keep func(*objects.Entry) bool) (held []objects.Entry, err error) {
	oldest, active := tx.state.Seen.Time, make(map[string]bool)
	for _, turn := range kept {
		oldest, active[turn.Session] = min(oldest, turn.Base.Time), true
	}
	sweepCalls := func(calls []*call) {
		for _, c := range calls {
			outside := c.Outside[:0]
			for _, entry := range c.Outside {
				if keep(&entry) {
					outside = append(outside, entry)
				}
			}
			c.Outside, held = outside, append(held, outside...)
		}
	}
	for _, a := range tx.state.Open {
		sweepCalls(a.Calls)
	}
	sessions, err := readRecords(tx.store, sessionPrefix, readSession)
	if err != nil {
		return nil, err
	}
	for name, s := range sessions {
		if !active[name] && s.RestoredTotal == 0 {
			tx.batch[sessionPrefix+name] = nil
			continue
		}
		sweepCalls(s.Lapsed)
		tx.sessions[name] = &s
	}

	named, err := readRecords(tx.store, namedPrefix, readCaptures)
	for path, captures := range named {
		var needed []capture
		for _, c := range captures {
			if entry := (objects.Entry{Name: path, Node: c.Node}); c.Time > oldest && keep(&entry) {
				needed, held = append(needed, capture{c.Time, entry.Node}), append(held, entry)
			}
		}
		tx.batch[namedPrefix+path] = encodeCaptures(needed)
	}
	return append(held, objects.Entry{Node: objects.Root(tx.state.Seen.Tree)}), err
}

func keepAll(*objects.Entry) bool { return true }
