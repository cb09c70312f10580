package lines

import (
	"bytes"
	"math"
)

// A Range is the lines First to Last of a file, counted from 1.
type Range struct{ First, Last int }

// Merge applies the change from base to wanted to current, which is another
// descendant of base. The result shares no memory with the arguments.
//
// Changes clash if they overlap or touch, or if repeated lines leave it open
// whether they do; both sides making the same change is no clash. On a clash
// Merge returns nil and the clashing lines of current, in order. Where current
// has deleted those lines, the range is the line above them, or line 1.
func Merge(base, current, wanted []byte) (merged []byte, clashes []Range) {
	origin := split(base)
	ours, theirs := newBranch(origin, current), newBranch(origin, wanted)
	merged = make([]byte, 0, max(0, len(current)+len(wanted)-len(base)))
	copied := 0 // lines of current that are dealt with
	for len(theirs.edits) > 0 {
		here, there := nextRegion(ours, theirs)
		switch {
		case !there.edited:
		case !here.edited:
			merged = append(merged, ours.slice(span{copied, here.start})...)
			merged = append(merged, theirs.slice(there.span)...)
			copied = here.end
		case !bytes.Equal(ours.slice(here.span), theirs.slice(there.span)):
			last := max(here.end, 1)
			clashes = append(clashes, Range{min(here.start+1, last), last})
		}
	}
	if clashes != nil {
		return nil, clashes
	}
	return append(merged, ours.slice(span{copied, ours.len()})...), nil
}

// A branch is a descendant of the base, read from top to bottom.
type branch struct {
	text
	edits []edit // those not yet read
	shift int    // the growth of those already read
}

// An edit is a hunk, with the number of lines by which its growth or shrinkage
// could be placed higher or lower and still give the same text.
type edit struct {
	hunk
	up, down int
}

func newBranch(base text, content []byte) *branch {
	b := &branch{text: split(content)}
	hunks := diff(base, b.text)
	b.edits = make([]edit, len(hunks))
	for n, h := range hunks {
		e := edit{hunk: h}
		above, below := h.old.start, base.len()-h.old.end
		if n > 0 {
			above = h.old.start - hunks[n-1].old.end
		}
		if n+1 < len(hunks) {
			below = hunks[n+1].old.start - h.old.end
		}
		longer, at, period := b.text, h.new, h.growth()
		if period < 0 {
			longer, at, period = base, h.old, -period
		}
		for period > 0 && e.up < above && longer.repeats(at.start-1-e.up, at.start-1-e.up+period) {
			e.up++
		}
		for period > 0 && e.down < below && longer.repeats(at.end+e.down, at.end+e.down-period) {
			e.down++
		}
		b.edits[n] = e
	}
	return b
}

// couldMeet reports whether e and a later edit of the other branch might be at
// the same place. Edits that could only be brought to touch are apart, unless
// both add or both remove lines: those may be one change, seen twice.
func (e edit) couldMeet(later edit) bool {
	gap := later.old.start - e.old.end - e.down - later.up
	return gap < 0 || gap == 0 && e.growth()*later.growth() > 0
}

// A version is one branch's lines for a region of the base.
type version struct {
	span
	edited bool
}

// nextRegion reads the topmost edit, and all that are entangled with it.
func nextRegion(ours, theirs *branch) (here, there version) {
	start := min(ours.nextStart(), theirs.nextStart())
	here.start, there.start = start+ours.shift, start+theirs.shift
	var ourLast, theirLast *edit
	end := start
	for ours.reaches(end, theirLast) || theirs.reaches(end, ourLast) {
		if ours.nextStart() <= theirs.nextStart() {
			ourLast = ours.read()
			end = max(end, ourLast.old.end)
		} else {
			theirLast = theirs.read()
			end = max(end, theirLast.old.end)
		}
	}
	here.end, there.end = end+ours.shift, end+theirs.shift
	here.edited, there.edited = ourLast != nil, theirLast != nil
	return here, there
}

// nextStart returns the line of the base at which the next edit starts.
func (b *branch) nextStart() int {
	if len(b.edits) == 0 {
		return math.MaxInt
	}
	return b.edits[0].old.start
}

// reaches reports whether the next edit belongs to a region that ends at the
// given line, and in which rival is the other branch's last edit, if it has one.
func (b *branch) reaches(end int, rival *edit) bool {
	return b.nextStart() <= end || len(b.edits) > 0 && rival != nil && rival.couldMeet(b.edits[0])
}

func (b *branch) read() *edit {
	e := &b.edits[0]
	b.edits, b.shift = b.edits[1:], b.shift+e.growth()
	return e
}
