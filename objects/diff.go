package objects

import "github.com/undo-engine/undo/cas"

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
	d := differ{trees: trees, only: only, empty: EmptyTree()}
	err := d.compare(path, before, after)
	return d.changes, err
}

type differ struct {
	trees   Trees
	only    Filter
	empty   cas.ID
	changes []Change
}

func (d *differ) compare(path string, before, after Node) error {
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
