package objects

import (
	"fmt"

	"github.com/undo-engine/undo/cas"
)

const (
	// MaxEntries bounds the paths beneath a tree. Trees share subtrees, so a
	// few stored kilobytes can spell out more paths than any memory holds.
	MaxEntries = 10_000_000
	// weighAfter is how many paths a diff compares before it checks that bound.
	weighAfter = 100_000
)

// Diff returns a change for every selected path that differs, a directory
// before its entries. It skips subtrees that are equal.
//
// A directory that became uncovered gives a change for each path that it held.
// One that was uncovered gives a single change, since what it held is unknown.
func Diff(trees Trees, before, after cas.ID, only Filter) ([]Change, error) {
	return DiffAt(trees, "", Root(before), Root(after), only)
}

// DiffAt is [Diff] for two nodes at a path.
func DiffAt(trees Trees, path string, before, after Node, only Filter) ([]Change, error) {
	d := differ{trees: trees, only: only, empty: EmptyTree(), top: path, sides: [2]Node{before, after}}
	err := d.compare(path, before, after)
	return d.changes, err
}

type differ struct {
	trees   Trees
	only    Filter
	empty   cas.ID
	changes []Change

	top      string
	sides    [2]Node
	compared int
}

// weigh counts the paths beneath a node, reading each tree once. What cannot be
// read counts for nothing, since the diff may never need it.
func (d *differ) weigh(path string, n Node, known map[cas.ID]int) int {
	paths, found := known[n.ID]
	if found || n.Kind != Dir {
		return paths
	}
	tree, _ := children(d.trees, path, n)
	for _, entry := range tree {
		if paths++; entry.Kind == Dir && paths <= MaxEntries {
			paths += d.weigh(Join(path, entry.Name), entry.Node, known)
		}
	}
	known[n.ID] = paths
	return paths
}

func (d *differ) compare(path string, before, after Node) error {
	if d.compared++; d.compared == weighAfter {
		known := make(map[cas.ID]int)
		if max(d.weigh(d.top, d.sides[0], known), d.weigh(d.top, d.sides[1], known)) > MaxEntries {
			return fmt.Errorf("%w: a tree holds over %d paths", cas.ErrDamaged, MaxEntries)
		}
	}
	selected := d.only.Selects(path)
	if !selected && !d.only.LeadsTo(path) || before.Kind == Uncovered && after.Kind == Uncovered {
		return nil
	}
	if selected && before.Shallow() != after.Shallow() {
		d.changes = append(d.changes, Change{
			Path: path, Before: before.Shallow(), After: after.Shallow(),
			Implied: before.Kind == Absent && d.holdsEntries(after) || after.Kind == Absent && d.holdsEntries(before),
		})
	}
	if before.Kind == Uncovered {
		return nil
	}
	return d.beneath(path, before, after)
}

func (d *differ) holdsEntries(n Node) bool { return n.Kind == Dir && n.ID != d.empty }

func (d *differ) beneath(dir string, before, after Node) error {
	if before.Kind == after.Kind && before.ID == after.ID {
		return nil
	}
	old, err := children(d.trees, dir, before)
	if err != nil {
		return err
	}
	current, err := children(d.trees, dir, after)
	if err != nil {
		return err
	}
	var missing Node
	if after.Kind == Uncovered {
		missing = Mark(after.Reason, false)
	}
	for len(old)+len(current) > 0 && err == nil {
		switch {
		case len(current) == 0 || len(old) > 0 && old[0].Name < current[0].Name:
			err = d.compare(Join(dir, old[0].Name), old[0].Node, missing)
			old = old[1:]
		case len(old) == 0 || current[0].Name < old[0].Name:
			err = d.compare(Join(dir, current[0].Name), Node{}, current[0].Node)
			current = current[1:]
		default:
			if old[0].Node != current[0].Node {
				err = d.compare(Join(dir, old[0].Name), old[0].Node, current[0].Node)
			}
			old, current = old[1:], current[1:]
		}
	}
	return err
}
