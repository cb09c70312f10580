package lines

import (
	"math"
	"slices"
	"sort"
)

// searchSteps bounds each of the two attempts in align, along with a few steps
// per line. It is enough for about 5,000 differences among lines that both
// texts have.
const searchSteps = 1 << 24

// align calls pair for each element of a common subsequence of a and b, whose
// symbols are below alphabet.
//
// It finds a longest one if the budget allows. Otherwise it pins the symbols
// that occur once on each side and searches between them. What is still too
// costly stays unpaired: that can turn a merge into a clash, where a guess
// could put a change in the wrong place.
func align(a, b []int32, alphabet int, pair func(i, j int)) {
	size := len(a) + len(b)
	budget := searchSteps + 8*size
	// Reaching d diagonals out takes more than d*d steps.
	reach := min(size/2, int(math.Sqrt(float64(budget)))) + 2
	s := search{a: a, b: b, forward: make([]int, 2*reach+1), backward: make([]int, 2*reach+1)}
	s.solveWithin(budget, span{0, len(a)}, span{0, len(b)}, pair)
	if s.steps >= 0 {
		return
	}

	var from point
	for _, pin := range append(pins(a, b, alphabet), point{len(a), len(b)}) {
		gapA, gapB := span{from.i, pin.i}, span{from.j, pin.j}
		s.solveWithin(budget/size*(gapA.len()+gapB.len()), gapA, gapB, pair)
		if pin.i < len(a) {
			pair(pin.i, pin.j)
		}
		from = point{pin.i + 1, pin.j + 1}
	}
}

// A point is a position in a and one in b.
type point struct{ i, j int }

// A search is the linear-space algorithm of Myers, "An O(ND) Difference
// Algorithm and Its Variations" (1986).
type search struct {
	a, b              []int32
	forward, backward []int // per diagonal, how far into a the best path has come
	steps             int   // left to spend; negative once the search has given up
	found             []match
}

// A match is a run of equal symbols.
type match struct {
	point
	length int
}

// solveWithin reports the pairs of a whole solution, or none.
func (s *search) solveWithin(steps int, a, b span, pair func(i, j int)) {
	s.steps, s.found = steps, s.found[:0]
	if s.solve(a, b); s.steps < 0 {
		return
	}
	for _, m := range s.found {
		for n := range m.length {
			pair(m.i+n, m.j+n)
		}
	}
}

func (s *search) solve(a, b span) {
	head := commonPrefix(s.a[a.start:a.end], s.b[b.start:b.end])
	s.keep(point{a.start, b.start}, head)
	a.start, b.start = a.start+head, b.start+head
	tail := commonSuffix(s.a[a.start:a.end], s.b[b.start:b.end])
	a.end, b.end = a.end-tail, b.end-tail
	s.keep(point{a.end, b.end}, tail)
	if a.len() == 0 || b.len() == 0 {
		return
	}
	if mid, ok := s.middle(s.a[a.start:a.end], s.b[b.start:b.end]); ok {
		s.solve(span{a.start, a.start + mid.i}, span{b.start, b.start + mid.j})
		s.solve(span{a.start + mid.i, a.end}, span{b.start + mid.j, b.end})
	}
}

func (s *search) keep(at point, length int) {
	if length > 0 {
		s.found = append(s.found, match{at, length})
	}
}

// middle returns a point halfway along a shortest path from the start of a and
// b to their end, by searching from both until the paths meet. The first
// symbols must differ, and so must the last. Diagonal k is where i-j == k.
func (s *search) middle(a, b []int32) (mid point, ok bool) {
	n, m := len(a), len(b)
	delta, centre := n-m, len(s.forward)/2
	forward, backward := s.forward, s.backward
	forward[centre], backward[centre] = 0, n
	for d := 1; d < centre && s.steps >= 0; d++ {
		s.steps -= 2 * d
		// A path that leaves the grid goes on without matches. It cannot be the
		// first to meet another, since it went past a shorter way.
		forward[centre-d-1], forward[centre+d+1] = -1, -1
		for k := d; k >= -d; k -= 2 {
			i := max(forward[centre+k-1]+1, forward[centre+k+1])
			if j := i - k; i < n && j < m {
				run := commonPrefix(a[i:], b[j:])
				i += run
				s.steps -= run
			}
			forward[centre+k] = i
			if r := k - delta; delta&1 != 0 && -d < r && r < d && backward[centre+r] <= i {
				return point{i, i - k}, true
			}
		}
		backward[centre-d-1], backward[centre+d+1] = n+1, n+1
		for r := d; r >= -d; r -= 2 {
			k := r + delta
			i := min(backward[centre+r-1], backward[centre+r+1]-1)
			if j := i - k; i > 0 && j > 0 {
				run := commonSuffix(a[:i], b[:j])
				i -= run
				s.steps -= run
			}
			backward[centre+r] = i
			if delta&1 == 0 && -d <= k && k <= d && i <= forward[centre+k] {
				return point{i, i - k}, true
			}
		}
	}
	s.steps = -1
	return point{}, false
}

func commonPrefix(a, b []int32) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []int32) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// pins returns the longest chain of symbols that occur exactly once in a and
// once in b, in the same order in both.
func pins(a, b []int32, alphabet int) []point {
	tally := make([]struct{ inA, inB, j int32 }, alphabet)
	for _, symbol := range a {
		tally[symbol].inA++
	}
	for j, symbol := range b {
		tally[symbol].inB++
		tally[symbol].j = int32(j)
	}

	type link struct {
		point
		previous *link
	}
	var ends []*link // ends[n] ends the chain of n+1 links that stops earliest in b
	for i, symbol := range a {
		t := tally[symbol]
		if t.inA != 1 || t.inB != 1 {
			continue
		}
		l := &link{point: point{i, int(t.j)}}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].j > l.j })
		if n > 0 {
			l.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = l
	}
	if len(ends) == 0 {
		return nil
	}
	var chain []point
	for l := ends[len(ends)-1]; l != nil; l = l.previous {
		chain = append(chain, l.point)
	}
	slices.Reverse(chain)
	return chain
}
