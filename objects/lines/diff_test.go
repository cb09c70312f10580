package lines

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

// randomLines returns n lines drawn from so many different ones.
func randomLines(rng *rand.Rand, n, alphabet int) []byte {
	var content []byte
	for range n {
		content = fmt.Appendf(content, "%d\n", rng.IntN(alphabet))
	}
	return content
}

// longestCommon is the textbook quadratic answer.
func longestCommon(a, b text) int {
	row := make([]int, b.len()+1)
	for i := range a.len() {
		diagonal := 0
		for j := range b.len() {
			best := max(row[j], row[j+1])
			if bytes.Equal(a.line(i), b.line(j)) {
				best = diagonal + 1
			}
			diagonal, row[j+1] = row[j+1], best
		}
	}
	return row[b.len()]
}

func replay(a, b text, hunks []hunk) []byte {
	var out []byte
	next := 0
	for _, h := range hunks {
		out = append(out, a.slice(span{next, h.old.start})...)
		out = append(out, b.slice(h.new)...)
		next = h.old.end
	}
	return append(out, a.slice(span{next, a.len()})...)
}

func TestDiffIsCorrectAndShortest(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		alphabet := 1 + rng.IntN(8)
		a := split(randomLines(rng, rng.IntN(1+rng.IntN(40)), alphabet))
		b := split(randomLines(rng, rng.IntN(1+rng.IntN(40)), alphabet))
		hunks := diff(a, b)
		if got := replay(a, b, hunks); !bytes.Equal(got, b.content) {
			t.Fatalf("%q to %q: the hunks give %q", a.content, b.content, got)
		}
		insertions, deletions := Count(a.content, b.content)
		if common := longestCommon(a, b); insertions != b.len()-common || deletions != a.len()-common {
			t.Fatalf("%q to %q: +%d -%d, but %d lines are common", a.content, b.content, insertions, deletions, common)
		}
	}
}
