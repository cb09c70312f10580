package turnlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/undo-engine/undo/objects"
)

// maxListed bounds the lists of paths that are only for information.
const maxListed = 100

func (h *history) describe(t objects.Turn) Turn {
	return Turn{
		Number: t.Number, Parent: t.Parent, Kind: t.Kind.String(),
		Session: t.Session, Agent: t.Agent, Key: t.Key, Label: t.Label, Tags: t.Tags,
		Began: time.Unix(0, beganAt(t)), Ended: time.Unix(0, t.End.Time), Base: t.Base.Tree.String(), Tree: t.End.Tree.String(),
		Counts: countsOf(t.Changes), Unsure: t.Changes.Unsure, Edits: countsOf(t.Edits),
		Counted: t.Counts(), Open: h.state.isOpen(t.Number), Reverts: t.Reverts, Partial: t.Partial,
	}
}

// beganAt is when a turn began. A snapshot's base is as old as the turn before it.
func beganAt(t objects.Turn) int64 {
	if t.Kind == objects.SnapshotTurn {
		return t.End.Time
	}
	return t.Base.Time
}

func countsOf(list objects.ChangeList) Counts { return Counts{list.Added, list.Modified, list.Deleted} }

func describeChange(c objects.Change) FileChange {
	change, node := FileChange{Path: c.Path, Status: "modified", Type: "file"}, c.After
	switch {
	case c.Before.Kind == objects.Absent:
		change.Status = "added"
	case c.After.Kind == objects.Absent:
		change.Status, node = "deleted", c.Before
	}
	switch node.Kind {
	case objects.Dir:
		change.Type = "directory"
	case objects.Symlink:
		change.Type = "symlink"
	}
	return change
}

// describeEach lists a turn's changes under their IDs.
func describeEach(turn objects.Turn, changes []objects.Change) []Change {
	described := make([]Change, 0, turn.Changes.Visible)
	for _, c := range changes {
		if c.Visible() {
			id := fmt.Sprintf("%d.%d", turn.Number, len(described)+1)
			described = append(described, Change{id, describeChange(c), c.Call, c.Tool, c.Unsure, c.Outside()})
		}
	}
	return described
}

// describeNet lists the changes by path.
func describeNet(changes []objects.Change) []FileChange {
	described := []FileChange{}
	for _, c := range objects.Net(changes) {
		described = append(described, describeChange(c))
	}
	return described
}

func (tx *txn) coverage() Coverage {
	coverage := Coverage{NamedOnly: tx.namedOnly()}
	coverage.Files, coverage.Bytes = tx.live.Size()
	coverage.NotCovered, coverage.NotCoveredTotal = tx.notCovered(nil, nil)
	return coverage
}

// notCovered lists some marks of the past, and then the selected live ones.
func (tx *txn) notCovered(past []objects.Entry, only objects.Filter) (listed []Uncovered, total int) {
	live, total := tx.live.Uncovered(maxListed)
	if len(only) > 0 {
		live = slices.DeleteFunc(live, func(e objects.Entry) bool { return !only.Selects(e.Name) && !only.LeadsTo(e.Name) })
		total = len(live)
	}
	past = slices.DeleteFunc(past, func(e objects.Entry) bool { return tx.live.Lookup(e.Name).Kind == objects.Uncovered })
	rank := func(e objects.Entry) int {
		switch {
		case !e.Reason.Chosen():
			return 0
		case e.Folder:
			return 1
		}
		return 2
	}
	for _, marks := range [][]objects.Entry{past, live} {
		slices.SortFunc(marks, func(a, b objects.Entry) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name, b.Name)) })
	}
	listed = []Uncovered{}
	for _, mark := range slices.Concat(past, live)[:min(len(past)+len(live), maxListed)] {
		if mark.Folder {
			mark.Name += "/"
		}
		listed = append(listed, Uncovered{mark.Name, mark.Reason.String()})
	}
	return listed, total + len(past)
}
