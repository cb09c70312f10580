package fuzz_test

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/undo-engine/undo/turnlog"
)

// repertoire returns the moves to draw from. Each history favours different
// ones, since some faults need a long stretch without an end or a restore. A
// move that is not possible when it is drawn does nothing.
func (h *history) repertoire() (moves []func()) {
	for _, m := range []struct {
		weight int
		move   func()
	}{
		{24, h.write}, {10, h.begin}, {10, h.end}, {10, h.toolBegin}, {12, h.toolEnd}, {4, h.snapshot},
		{6, h.checkout}, {10, h.revert}, {5, h.redo}, {1, h.tag}, {1, h.gc}, {1, h.wait}, {2, h.stray},
	} {
		moves = append(moves, slices.Repeat([]func(){m.move}, m.weight*pick(h.rng, []int{1, 4, 4, 8}))...)
	}
	return moves
}

// write changes a file, most often one that an open call has named.
func (h *history) write() {
	names := h.paths
	if calls := h.model.calls; len(calls) > 0 && !h.oneIn(3) {
		if named := pick(h.rng, calls).paths; named != nil {
			names = named
		}
	}
	h.edit(pick(h.rng, names))
}

// edit creates, changes or deletes a file, and removes what is in its way.
func (h *history) edit(name string) {
	disk := maps.Clone(h.model.disk)
	h.model.disk = disk
	full := filepath.Join(h.ws.Root, name)
	remove := func(name string) {
		h.note("rm -r %s", name)
		h.must(os.RemoveAll(filepath.Join(h.ws.Root, name)))
		maps.DeleteFunc(disk, func(other string, _ entry) bool { return isSelected(other, []string{name}) })
	}
	e := disk[name]
	switch slot := h.rng.IntN(len(e.slots)); {
	case e.kind != regular:
		e = entry{kind: regular, slots: [3]string{"#0", "#1", "#2"}}
		e.slots[slot] = h.slotValue(name, slot)
	case h.oneIn(7):
		if dir := path.Dir(name); dir != "." && h.oneIn(2) {
			name = dir
		}
		remove(name)
		return
	case h.oneIn(10):
		e.executable = !e.executable
	default:
		e.slots[slot] = h.slotValue(name, slot)
	}

	if disk[name].kind == directory {
		remove(name)
	} else if disk[path.Dir(name)].kind == regular {
		remove(path.Dir(name))
	}
	h.note("write %s %v", name, e)
	h.must(os.MkdirAll(filepath.Dir(full), 0o755))
	h.must(os.WriteFile(full, []byte(e.content(name)), 0o644))
	h.must(os.Chmod(full, map[bool]os.FileMode{false: 0o644, true: 0o755}[e.executable]))
	h.model.disk = disk.with(state{name: e})
}

// slotValue draws from a few values of one length, so that files come back to
// earlier states and an edit seldom changes a size.
func (h *history) slotValue(name string, slot int) string {
	if name == ignoreFile && !h.oneIn(3) {
		return ignoreRules[slot]
	}
	return fmt.Sprintf("#%d%c", slot, 'a'+h.rng.IntN(6))[:2+min(1, h.rng.IntN(8))]
}

func (h *history) recorded(_ turnlog.RecordResult, err error) {
	h.Helper()
	h.must(err)
	h.checkLog()
}

func (h *history) begin() {
	r := turnlog.BeginRequest{Session: pick(h.rng, sessions), Key: h.unique("k"), Label: "prompt", Tools: !h.oneIn(3)}
	h.note("begin %s tools=%v: turn %d", r.Session, r.Tools, len(h.model.turns))
	h.model.begin(r.Session, r.Key, r.Tools)
	h.recorded(h.engine().Begin(h.Context(), r))
}

func (h *history) end() {
	session := pick(h.rng, sessions)
	if h.model.latest(session) == 0 {
		return
	}
	h.note("end %s", session)
	h.model.end(session)
	h.recorded(h.engine().End(h.Context(), turnlog.EndRequest{Session: session}))
}

func (h *history) toolBegin() {
	c := call{id: h.unique("c"), session: pick(h.rng, sessions)}
	if t := h.model.turns[h.model.latest(c.session)]; !t.tools || t.dropped || !t.open && !h.oneIn(3) {
		return
	}
	for range h.rng.IntN(3) {
		c.paths = append(c.paths, pick(h.rng, h.paths))
	}
	h.note("tool begin %s %s %v", c.session, c.id, c.paths)
	h.model.toolBegin(c)
	h.recorded(h.engine().ToolBegin(h.Context(), turnlog.ToolRequest{Session: c.session, Call: c.id, Paths: c.paths}))
	if h.oneIn(2) {
		h.write()
	}
}

func (h *history) toolEnd() {
	if len(h.model.calls) == 0 {
		return
	}
	i := h.rng.IntN(len(h.model.calls))
	c := h.model.calls[i]
	if c.closed && (h.oneIn(2) || h.model.turns[c.turn].dropped) {
		h.model.calls = slices.Delete(h.model.calls, i, i+1) // its end never comes
		return
	}
	h.note("tool end %s %s", c.session, c.id)
	h.model.toolEnd(i)
	h.recorded(h.engine().ToolEnd(h.Context(), turnlog.ToolRequest{Session: c.session, Call: c.id}))
}

func (h *history) snapshot() {
	h.note("snapshot: turn %d", len(h.model.turns))
	h.model.snapshot()
	h.recorded(h.engine().Snapshot(h.Context(), turnlog.SnapshotRequest{}))
}

func (h *history) wait() {
	h.note("11 minutes pass")
	h.tick(11 * time.Minute)
}

// stray makes a call that must move nothing.
func (h *history) stray() {
	t := pick(h.rng, h.model.turns)
	var err error
	switch {
	case t.number == 0 || t.dropped:
		return
	case t.key != "":
		h.note("begin %s again with the key of turn %d", t.session, t.number)
		_, err = h.engine().Begin(h.Context(), turnlog.BeginRequest{Session: t.session, Key: t.key})
	case h.oneIn(2):
		h.note("status")
		_, err = h.engine().Status(h.Context(), turnlog.StatusRequest{})
	default:
		h.note("diff %d", t.number)
		_, err = h.engine().Diff(h.Context(), turnlog.DiffRequest{From: fmt.Sprint(t.number)})
	}
	h.must(err)
	h.checkLog()
}

func (h *history) tag() {
	t := &h.model.turns[h.rng.IntN(len(h.model.turns))]
	if t.number == 0 || t.dropped || t.travel || t.tag != "" {
		return
	}
	t.tag = h.unique("tag")
	h.note("tag %s %d", t.tag, t.number)
	_, err := h.engine().Tag(h.Context(), turnlog.TagRequest{Name: t.tag, Ref: fmt.Sprint(t.number)})
	h.must(err)
	h.checkLog()
}

func (h *history) gc() {
	if len(h.model.turns) == 1 {
		return
	}
	r := turnlog.GCRequest{Max: 1 + h.rng.IntN(5), DryRun: h.oneIn(5)}
	h.note("gc %+v", r)
	_, err := h.engine().GC(h.Context(), r)
	h.must(err)
	if !r.DryRun {
		h.checkKept(r.Max)
	}
	h.checkHistory()
}

// beforeRestore returns the model as a restore would find it, with every turn closed.
func (h *history) beforeRestore() *model {
	m := h.model.clone()
	m.look(occasion{closes: sessions})
	return m
}

// pickTurn returns a turn, most often a recent one, and a ref to it. The turn
// is nil if the draw found none.
func (h *history) pickTurn(m *model) (t *turn, ref string) {
	if counted := m.counted(m.head); len(counted) > 0 && !h.oneIn(3) {
		back := h.rng.IntN(1 + h.rng.IntN(min(len(counted), 4)))
		if back == 0 {
			return &m.turns[counted[0]], "turn"
		}
		if t = &m.turns[counted[back]]; h.oneIn(2) {
			return t, fmt.Sprint("turn~", back)
		}
	} else if t = &m.turns[h.rng.IntN(len(m.turns))]; t.number == 0 || t.dropped || t.travel {
		return nil, ""
	}
	switch {
	case t.tag != "":
		return t, t.tag
	case t.key != "" && h.oneIn(3):
		return t, "key:" + t.key
	}
	return t, fmt.Sprint(t.number)
}

func (h *history) pickPaths() []string {
	if !h.oneIn(4) {
		return nil
	}
	return []string{pick(h.rng, []string{"a", "b", "lib", "swap", "gen", "run.log"})}
}

func (h *history) checkout() {
	m := h.beforeRestore()
	t, ref := h.pickTurn(m)
	if t == nil {
		return
	}
	target, head := t.tree, t.number
	var back int
	if _, err := fmt.Sscanf(ref, "turn~%d", &back); err == nil {
		// As a state, turn~N is the beginning of the turn after it.
		ref, target, head = fmt.Sprint("turn~", back+1), t.base, m.headBefore(t)
	} else if !h.oneIn(3) {
		ref, target, head = ref+"~1", t.base, m.headBefore(t)
	} else if ref == "turn" {
		target, head = h.model.seen, m.head
	}
	r := turnlog.CheckoutRequest{Ref: ref, Paths: h.pickPaths(), DryRun: h.oneIn(6)}
	if r.Paths != nil && target.at(r.Paths[0]).kind == absent && m.disk[r.Paths[0]].kind == absent {
		return
	}
	h.note("checkout %+v: turn %d", r, len(m.turns))
	h.restore(m, m.planCheckout(target, head, r.Paths), r.DryRun, func() (turnlog.RestoreResult, error) {
		return h.engine().Checkout(h.Context(), r)
	})
}

func (h *history) revert() {
	m := h.beforeRestore()
	t, ref := h.pickTurn(m)
	if t == nil {
		return
	}
	r := turnlog.RevertRequest{Ref: ref, Paths: h.pickPaths(), Force: h.oneIn(5), Unsure: h.oneIn(2), DryRun: h.oneIn(6)}
	targets := []int{t.number}
	if lineage := m.lineage(m.head); h.oneIn(3) && slices.Contains(lineage, t.number) {
		r.Ref, r.Session = fmt.Sprint(t.number, ".."), pick(h.rng, []string{"", t.session})
		targets = slices.DeleteFunc(lineage, func(n int) bool {
			return n < t.number || r.Session != "" && m.turns[n].session != r.Session
		})
	}
	var steps []step
	var lost []string
	for _, n := range targets {
		steps, lost = append(steps, m.turns[n].steps...), append(lost, m.turns[n].lost...)
	}
	if !slices.ContainsFunc(steps, func(s step) bool { return isSelected(s.path, r.Paths) }) {
		r.Paths = nil
	}

	paths, from, partial := r.Paths, 0, false
	if shown := h.model.turns[t.number].fileSteps(); r.Ref == ref && len(shown) > 0 && h.oneIn(4) {
		i := h.rng.IntN(len(shown))
		r.Ref, r.Paths = h.checkChanges(t.number)[i].ID, nil
		paths, from, partial = []string{shown[i].path}, shown[i].look, !strings.HasSuffix(r.Ref, ".1")
	}
	chosen := slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		if from > 0 && (s.path != paths[0] || s.look < from) || !isSelected(s.path, paths) {
			return !slices.ContainsFunc(paths, s.leadsTo)
		}
		return false
	})

	p := m.planRevert(chosen, r.Force, r.Unsure)
	p.turn.session, p.undecided = r.Session, lost
	if !partial && slices.Equal(netPaths(chosen), netPaths(steps)) {
		p.turn.targets = targets
	}
	h.note("revert %+v: turn %d", r, len(m.turns))
	h.restore(m, p, r.DryRun, func() (turnlog.RestoreResult, error) { return h.engine().Revert(h.Context(), r) })
}

func (h *history) redo() {
	m := h.beforeRestore()
	target := m.redoTarget()
	if target == 0 {
		return
	}
	r := turnlog.RedoRequest{Force: h.oneIn(6), DryRun: h.oneIn(6)}
	h.note("redo %+v, of %d: turn %d", r, target, len(m.turns))
	h.restore(m, m.planRedo(target, r.Force), r.DryRun, func() (turnlog.RestoreResult, error) {
		return h.engine().Redo(h.Context(), r)
	})
}
