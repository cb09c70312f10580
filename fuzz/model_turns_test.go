package fuzz_test

import (
	"maps"
	"slices"
	"time"
)

// A model is what the manual says the engine knows, kept in the plainest way:
// whole states in maps, and nothing ever dropped.
type model struct {
	now   time.Time
	disk  state
	seen  state // the latest snapshot of the disk
	looks int
	named state // each path that a tool has named, as it was then

	turns []turn // by number; turns[0] stands for "no turn"
	head  int
	calls []call
	heard map[string]time.Time // when each session last called
}

type turn struct {
	number, parent    int
	kind              string // "turn", "snapshot", "checkout", "revert" or "redo"
	session, key, tag string
	began             time.Time
	base, tree        state
	steps             []step
	lost              []string // the paths that left coverage during it

	tools, open bool
	dropped     bool  // by gc
	travel      bool  // a restore that moved the head, and is nobody's parent
	headAfter   int   // of a restore
	targets     []int // what a restore took back whole
}

func (t *turn) isRestore() bool { return t.kind != "turn" && t.kind != "snapshot" }

func (t *turn) counts() bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return !s.implied }) || t.tag != "" || t.number == 1
}

// A step is one change to one path.
type step struct {
	look          int // orders steps, and identifies one that several turns hold
	path          string
	before, after entry
	unsure        bool
	implied       bool // a directory that came or went with a path below it
}

// A call is a tool call that has not reported its end.
type call struct {
	id, session string
	paths       []string // none for a shell
	began       time.Time
	turn        int
	closed      bool // by something other than its own end
}

func newModel() *model {
	return &model{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), disk: state{}, named: state{}, heard: map[string]time.Time{}, turns: make([]turn, 1)}
}

func (m *model) clone() *model {
	c := *m
	c.named, c.heard = maps.Clone(m.named), maps.Clone(m.heard)
	c.calls, c.turns = slices.Clone(m.calls), slices.Clone(m.turns)
	for i := range c.turns {
		c.turns[i].steps, c.turns[i].lost = slices.Clip(c.turns[i].steps), slices.Clip(c.turns[i].lost)
	}
	return &c
}

func (m *model) covers(name string) bool {
	_, named := m.named[name]
	return !m.disk.ignores(name) || named || m.named.hasBelow(name)
}

func (m *model) scan() state {
	snapshot := state{}
	for _, name := range pathsOf(m.disk) {
		if m.covers(name) {
			snapshot[name] = m.disk[name]
		} else if snapshot.at(name).kind != uncovered {
			snapshot[name] = entry{kind: uncovered}
		}
	}
	return snapshot
}

// differences lists what changed. A path that either side does not cover is
// not known to have changed.
func (m *model) differences(before, after state) []step {
	var steps []step
	for _, name := range pathsOf(before, after) {
		if b, a := before.at(name), after.at(name); b != a && b.kind != uncovered && a.kind != uncovered {
			steps = append(steps, step{look: m.looks, path: name, before: b, after: a})
		}
	}
	for i, s := range steps {
		steps[i].implied = !s.involvesFile() && slices.ContainsFunc(steps, func(below step) bool { return isBelow(below.path, s.path) })
	}
	return steps
}

func leftCoverage(before, after state) []string {
	return slices.DeleteFunc(pathsOf(before), func(name string) bool {
		return before[name].kind == uncovered || after.at(name).kind != uncovered
	})
}

// An occasion is why the engine looks at the disk.
type occasion struct {
	speaker string   // the session that is calling, if one is
	closes  []string // the sessions whose turns and calls are closed
	ended   bool     // the turn reported its own end, though its calls did not
}

// look snapshots the disk and gives each change to its owners.
func (m *model) look(o occasion) {
	snapshot := m.scan()
	if m.seen == nil {
		m.seen = snapshot
	}
	m.heard[o.speaker] = m.now
	m.looks++
	for _, s := range m.differences(m.seen, snapshot) {
		for _, c := range m.owners(s, o) {
			s.unsure = c.unsure
			m.turns[c.turn].steps = append(m.turns[c.turn].steps, s)
		}
	}
	for i := range m.turns {
		if m.isActive(i) {
			m.turns[i].tree, m.turns[i].lost = snapshot, append(m.turns[i].lost, leftCoverage(m.seen, snapshot)...)
		}
		m.turns[i].open = m.turns[i].open && !slices.Contains(o.closes, m.turns[i].session)
	}
	for i := range m.calls {
		m.calls[i].closed = m.calls[i].closed || slices.Contains(o.closes, m.calls[i].session)
	}
	m.seen = snapshot
}

func (m *model) isActive(number int) bool {
	return m.turns[number].open || slices.ContainsFunc(m.calls, func(c call) bool { return !c.closed && c.turn == number })
}

// A claim is a turn's reason to own a change.
type claim struct {
	turn   int
	since  time.Time
	unsure bool
}

func (m *model) isStale(c claim) bool { return m.now.Sub(c.since) > 10*time.Minute }

// owners is the manual's table of owners: calls that named the path, then those
// that may write anywhere, then open turns. Where the table is silent, a stale
// claim gives way to a fresh one, and is unsure unless its own session is calling.
func (m *model) owners(s step, o occasion) []claim {
	var naming, running, silent, idle []claim
	for _, t := range m.turns {
		closing := slices.Contains(o.closes, t.session)
		var named, writing []claim
		if t.open && !t.tools {
			writing = append(writing, claim{t.number, t.began, closing && !o.ended})
		}
		for _, c := range m.calls {
			switch {
			case c.closed || c.turn != t.number:
			case c.paths == nil:
				writing = append(writing, claim{t.number, c.began, closing})
			case c.names(s):
				named = append(named, claim{t.number, c.began, false})
			}
		}
		if len(named) > 0 {
			naming = append(naming, newest(named))
		}
		switch {
		case len(writing) > 0 && (!m.isStale(newest(writing)) || t.session == o.speaker):
			running = append(running, newest(writing))
		case len(writing) > 0:
			silent = append(silent, claim{turn: t.number, unsure: true})
		case t.open:
			idle = append(idle, claim{t.number, m.heard[t.session], true})
		}
	}

	for i, c := range running {
		contested := slices.ContainsFunc(running, func(rival claim) bool { return rival.turn != c.turn && !m.isStale(rival) })
		running[i].unsure = c.unsure || contested
	}
	naming = m.freshest(naming)
	for i := range naming {
		naming[i].unsure = len(naming) > 1
	}
	switch {
	case len(naming) > 0 && (!m.isStale(naming[0]) || !slices.ContainsFunc(running, func(c claim) bool { return !c.unsure })):
		return naming
	case len(running) > 0:
		return running
	}
	return append(silent, m.freshest(idle)...)
}

func newest(claims []claim) claim {
	return slices.MaxFunc(claims, func(a, b claim) int { return a.since.Compare(b.since) })
}

// freshest leaves out stale claims, but never the newest.
func (m *model) freshest(claims []claim) []claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c claim) bool {
		return m.isStale(c) && c != newest(claims)
	})
}

// names reports whether a change is at or below a path that the call named, or
// makes a directory for one.
func (c call) names(s step) bool {
	return isSelected(s.path, c.paths) ||
		s.after.kind == directory && slices.ContainsFunc(c.paths, func(p string) bool { return isBelow(p, s.path) })
}

// add puts a turn on top of the head.
func (m *model) add(t turn) *turn {
	t.number, t.parent, t.began = len(m.turns), m.head, m.now
	m.turns = append(m.turns, t)
	m.head = t.number
	return &m.turns[t.number]
}

func (m *model) begin(session, key string, tools bool) {
	m.look(occasion{speaker: session, closes: []string{session}})
	m.add(turn{kind: "turn", session: session, key: key, tools: tools, open: true, base: m.seen, tree: m.seen})
}

func (m *model) end(session string) {
	if m.turns[m.latest(session)].open {
		m.look(occasion{speaker: session, closes: []string{session}, ended: true})
	}
}

func (m *model) snapshot() {
	base := m.seen
	m.look(occasion{})
	if base == nil {
		base = m.seen
	}
	m.add(turn{kind: "snapshot", base: base, tree: m.seen, steps: m.differences(base, m.seen), lost: leftCoverage(base, m.seen)})
}

// latest returns the session's latest turn that is no restore, or zero.
func (m *model) latest(session string) int {
	for _, t := range slices.Backward(m.turns) {
		if t.session == session && !t.isRestore() {
			return t.number
		}
	}
	return 0
}

// turnForCall returns the turn that a call joins, which is a new one if the
// session's latest is over and something has followed it.
func (m *model) turnForCall(session string) int {
	if n := m.latest(session); m.isActive(n) || n == len(m.turns)-1 {
		return n
	}
	return m.add(turn{kind: "turn", session: session, tools: true, base: m.seen, tree: m.seen}).number
}

func (m *model) toolBegin(c call) {
	for _, name := range c.paths {
		if _, named := m.named[name]; !named {
			m.named[name] = m.disk[name]
		}
	}
	m.look(occasion{speaker: c.session})
	c.began, c.turn = m.now, m.turnForCall(c.session)
	m.calls = append(m.calls, c)
	m.turns[c.turn].tree = m.seen
}

func (m *model) toolEnd(i int) {
	if c := &m.calls[i]; c.closed {
		c.turn, c.closed = m.turnForCall(c.session), false
	}
	m.look(occasion{speaker: m.calls[i].session})
	m.calls = slices.Delete(m.calls, i, i+1)
}

// lineage lists the kept turns from a turn back to the first.
func (m *model) lineage(from int) []int {
	var numbers []int
	for n := from; n != 0; n = m.turns[n].parent {
		if !m.turns[n].dropped {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// counted lists the turns that "turn" and "~" walk.
func (m *model) counted(from int) []int {
	return slices.DeleteFunc(m.lineage(from), func(n int) bool { return !m.turns[n].counts() })
}

// newestCounted returns the first counted turn from a turn back, or zero.
func (m *model) newestCounted(from int) int { return append(m.counted(from), 0)[0] }
