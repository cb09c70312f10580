package fuzz_test

import (
	"maps"
	"path"
	"slices"
)

var sessions = []string{"A", "B"}

// A plan is what a restore should do.
type plan struct {
	turn     turn
	wanted   state    // the paths to write or delete
	withheld []string // files that should go back and may not
	// undecided paths left coverage during a reverted turn, which may or may not
	// have changed them after that. Any result will do that loses no bytes.
	undecided []string
}

// want plans a path's new entry. A path that is not covered now is created if
// it is missing, and otherwise left alone.
func (m *model) want(p *plan, name string, e entry) {
	if e != m.disk[name] && (m.covers(name) || m.disk[name].kind == absent) {
		p.wanted[name] = e
	}
}

// headBefore returns the head for the state in which a turn began. The oldest
// turn stays the head if it began as it ended, as a first snapshot does.
func (m *model) headBefore(t *turn) int {
	if len(m.lineage(t.parent)) == 0 && maps.Equal(t.base, t.tree) {
		return t.number
	}
	return t.parent
}

func (m *model) planCheckout(target state, head int, paths []string) plan {
	p := plan{turn: turn{kind: "checkout", travel: paths == nil, headAfter: head}, wanted: state{}}
	for _, name := range pathsOf(target, m.disk, m.named) {
		e := target.at(name)
		if standIn, named := m.named[name]; e.kind == uncovered && named {
			e = standIn
		}
		if e.kind != uncovered && isSelected(name, paths) {
			m.want(&p, name, e)
		}
	}
	return p
}

func (m *model) planRevert(steps []step, force, unsure bool) plan {
	byPath := map[string][]step{}
	for _, s := range inOrder(steps) {
		if n := len(byPath[s.path]) - 1; n >= 0 && byPath[s.path][n].look == s.look {
			byPath[s.path][n].unsure = byPath[s.path][n].unsure && s.unsure // two turns hold one change
		} else {
			byPath[s.path] = append(byPath[s.path], s)
		}
	}
	p := plan{turn: turn{kind: "revert"}, wanted: state{}}
	var stuck []string // directories that cannot come back, so neither can their files
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		steps, current := byPath[name], m.disk[name]
		e, clean := takeBack(steps, current)
		if force || current == steps[0].before {
			e, clean = steps[0].before, true
		}
		allowed := unsure || !slices.ContainsFunc(steps, func(s step) bool { return s.unsure })
		switch {
		case slices.Contains(stuck, path.Dir(name)):
		case clean && allowed:
			m.want(&p, name, e)
		case clean && e == current, !slices.ContainsFunc(steps, step.involvesFile):
		case current.kind == regular && m.covers(name):
			p.withheld = append(p.withheld, name)
		case current.kind == absent && steps[0].before.kind == directory:
			stuck = append(stuck, name)
		}
	}
	return p
}

// netPaths lists the paths that the steps, taken together, change.
func netPaths(steps []step) []string {
	first, last := state{}, state{}
	for _, s := range inOrder(steps) {
		if _, seen := first[s.path]; !seen && !s.implied {
			first[s.path] = s.before
		}
		last[s.path] = s.after
	}
	return slices.DeleteFunc(pathsOf(first), func(name string) bool { return first[name] == last[name] })
}

func inOrder(steps []step) []step {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b step) int { return a.look - b.look })
}

// leadsTo reports whether the step made or removed a directory above a path.
func (s step) leadsTo(name string) bool { return s.implied && isBelow(name, s.path) }

func (s step) involvesFile() bool { return s.before.kind == regular || s.after.kind == regular }

// takeBack undoes one path's steps. Those with nobody else's work between them
// go back as one change if they can, and otherwise one by one.
func takeBack(steps []step, current entry) (e entry, clean bool) {
	var runs []step
	for _, s := range steps {
		if n := len(runs) - 1; n >= 0 && runs[n].after == s.before {
			runs[n].after = s.after
		} else {
			runs = append(runs, s)
		}
	}
	if e, clean = undoEach(runs, current); clean {
		return e, true
	}
	return undoEach(steps, current)
}

func undoEach(steps []step, current entry) (e entry, clean bool) {
	e = current
	for _, s := range slices.Backward(steps) {
		if e, clean = mergeEntry(s.path, s.after, e, s.before); !clean {
			return current, false
		}
	}
	return e, true
}

func (m *model) isTakenBack(number int) bool {
	return slices.ContainsFunc(m.turns, func(t turn) bool {
		return slices.Contains(t.targets, number) && !m.isTakenBack(t.number)
	})
}

// redoTarget returns the newest restore that is not yet taken back, or zero.
func (m *model) redoTarget() int {
	for _, t := range slices.Backward(m.turns[1:]) {
		didSomething := len(t.steps) > 0 || t.travel && !slices.Equal(m.lineage(t.headAfter), m.lineage(t.parent))
		if t.isRestore() && t.kind != "redo" && didSomething && !t.dropped && !m.isTakenBack(t.number) {
			return t.number
		}
	}
	return 0
}

func (m *model) planRedo(number int, force bool) plan {
	target := m.turns[number]
	p := m.planRevert(target.steps, force, false)
	p.turn = turn{kind: "redo", targets: []int{number}, headAfter: target.parent}
	p.turn.travel = m.newestCounted(m.head) == m.newestCounted(target.headAfter)
	return p
}

// finish records a restore that left the disk as given. A directory that it
// wrote and did not list is implied.
func (m *model) finish(p plan, disk state, listed []string, incomplete bool) {
	t := p.turn
	m.looks++
	t.base, t.steps = m.seen, m.differences(m.disk, disk)
	written := state{}
	for i, s := range t.steps {
		t.steps[i].implied = !slices.Contains(listed, s.path)
		if m.seen.at(s.path).kind != uncovered {
			written[s.path] = s.after
		}
	}
	if incomplete && len(t.steps) == 0 {
		t.targets, t.headAfter = nil, m.head // it has taken nothing back
	}
	m.disk, m.seen = disk, m.seen.with(written)
	t.tree = m.seen
	added := m.add(t)
	if t.travel {
		m.head = t.headAfter
	}
	added.headAfter = m.head
}

// mustKeep lists the turns that gc --max has to keep.
func (m *model) mustKeep(limit int) []int {
	counted := m.counted(m.head)
	var keep []int
	for _, t := range slices.Backward(m.turns[1:]) {
		newest := t.counts() && !t.travel && !t.dropped && limit > 0
		if newest {
			limit--
		}
		if newest || t.open || t.tag != "" || len(counted) > 0 && t.number == counted[0] {
			keep = append(keep, t.number)
		}
	}
	if n := m.redoTarget(); n != 0 && !slices.ContainsFunc(m.turns[n+1:], func(t turn) bool { return t.isRestore() }) {
		keep = append(keep, n)
	}
	return keep
}
