package lines

import (
	"bytes"
	"slices"
)

// A hunk replaces some lines of the old text by some lines of the new one.
// Hunks come in order, with at least one unchanged line between them.
type hunk struct{ old, new span }

// growth is the number of lines that the hunk adds, less those it removes.
func (h hunk) growth() int { return h.new.len() - h.old.len() }

func total(hunks []hunk) (insertions, deletions int) {
	for _, h := range hunks {
		insertions += h.new.len()
		deletions += h.old.len()
	}
	return insertions, deletions
}

// A marking says which lines of a text have no partner in the other text. The
// unchanged lines of the two are equal, pair by pair.
type marking struct {
	text
	changed []bool // one longer than the text, so that every run ends at a false
}

func mark(t text) marking { return marking{t, make([]bool, t.len()+1)} }

// runAt returns the run of changed lines that starts at line i. It may be empty.
func (m marking) runAt(i int) span {
	return span{i, i + slices.Index(m.changed[i:], false)}
}

// runBefore returns the run of changed lines that ends before line i. It may be empty.
func (m marking) runBefore(i int) span {
	start := i
	for start > 0 && m.changed[start-1] {
		start--
	}
	return span{start, i}
}

func diff(before, after text) []hunk {
	a, b := mark(before), mark(after)
	markChanges(a, b)
	settle(a, b)
	settle(b, a)

	var hunks []hunk
	for i, j := 0, 0; i <= a.len(); {
		h := hunk{a.runAt(i), b.runAt(j)}
		if h.old.len()+h.new.len() > 0 {
			hunks = append(hunks, h)
		}
		i, j = h.old.end+1, h.new.end+1
	}
	return hunks
}

// markChanges leaves to the search only what is hard: it first sets aside the
// common start and end, and every line that the other text lacks.
func markChanges(a, b marking) {
	start, endA, endB := 0, a.len(), b.len()
	for start < min(endA, endB) && bytes.Equal(a.line(start), b.line(start)) {
		start++
	}
	for start < min(endA, endB) && bytes.Equal(a.line(endA-1), b.line(endB-1)) {
		endA, endB = endA-1, endB-1
	}
	for i := start; i < endA; i++ {
		a.changed[i] = true
	}
	for j := start; j < endB; j++ {
		b.changed[j] = true
	}
	if start == endA || start == endB {
		return
	}

	symbols := make(map[string]int32, min(endA-start, 1<<17))
	allA := make([]int32, endA-start)
	content := string(a.slice(span{start, endA})) // one copy backs all the keys
	for i := range allA {
		line := content[:len(a.line(start+i))]
		content = content[len(line):]
		symbol, known := symbols[line]
		if !known {
			symbol = int32(len(symbols))
			symbols[line] = symbol
		}
		allA[i] = symbol
	}

	var sharedA, sharedB sequence
	inB := make([]bool, len(symbols))
	for j := start; j < endB; j++ {
		if symbol, known := symbols[string(b.line(j))]; known {
			inB[symbol] = true
			sharedB.add(symbol, j)
		}
	}
	for i, symbol := range allA {
		if inB[symbol] {
			sharedA.add(symbol, start+i)
		}
	}
	align(sharedA.symbols, sharedB.symbols, len(symbols), func(i, j int) {
		a.changed[sharedA.lines[i]] = false
		b.changed[sharedB.lines[j]] = false
	})
}

// A sequence is some lines of a text, with equal lines given equal symbols.
type sequence struct{ symbols, lines []int32 }

func (s *sequence) add(symbol int32, line int) {
	s.symbols = append(s.symbols, symbol)
	s.lines = append(s.lines, int32(line))
}

// settle gives each run of changed lines in m one place, where repeated lines
// allow it several: opposite a change in the other text if it can be, and
// otherwise as far down as it goes. Runs that meet on the way become one. Git
// follows the same convention, which is why merges agree with git's.
func settle(m, other marking) {
	for i, j := 0, 0; i <= m.len(); {
		c := cursor{m, other, m.runAt(i), other.runAt(j)}
		if c.run.len() > 0 {
			c.settle()
		}
		i, j = c.run.end+1, c.opposite.end+1
	}
}

// A cursor moves a run of changed lines, and tracks what lies opposite it.
type cursor struct {
	marking
	other         marking
	run, opposite span
}

func (c *cursor) settle() {
	for c.up() {
		continue
	}
	paired := c.opposite.len() > 0
	for size := c.run.len(); c.down(); size = c.run.len() {
		// A run that has swallowed another may not be able to go back.
		paired = c.opposite.len() > 0 || paired && c.run.len() == size
	}
	for paired && c.opposite.len() == 0 {
		paired = c.up()
	}
}

func (c *cursor) up() bool {
	if c.run.start == 0 || !c.repeats(c.run.start-1, c.run.end-1) {
		return false
	}
	c.changed[c.run.start-1], c.changed[c.run.end-1] = true, false
	c.run = span{c.runBefore(c.run.start).start, c.run.end - 1}
	c.opposite = c.other.runBefore(c.opposite.start - 1)
	return true
}

func (c *cursor) down() bool {
	if c.run.end == c.len() || !c.repeats(c.run.start, c.run.end) {
		return false
	}
	c.changed[c.run.start], c.changed[c.run.end] = false, true
	c.run = span{c.run.start + 1, c.runAt(c.run.end).end}
	c.opposite = c.other.runAt(c.opposite.end + 1)
	return true
}
