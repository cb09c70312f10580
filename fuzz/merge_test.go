package fuzz_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/undo-engine/undo/objects/lines"
)

func FuzzMerge(f *testing.F) {
	f.Add([]byte("a\nb\nc\n"), []byte("A\nb\nc\n"), []byte("a\nb\nC"))
	f.Add([]byte("a\r\n\r\n\r\nb"), []byte("A\r\n\r\nb"), []byte("a\r\n\r\nb"))
	f.Add([]byte(""), []byte("x\n"), []byte("\xff"))
	f.Fuzz(func(t *testing.T, base, current, wanted []byte) {
		for _, c := range [][3][]byte{{base, wanted, wanted}, {current, base, current}, {wanted, wanted, wanted}} {
			if got, clashes := lines.Merge(base, c[0], c[1]); clashes != nil || !bytes.Equal(got, c[2]) {
				t.Fatalf("Merge(%q, %q, %q) = %q, %v; there was only one change", base, c[0], c[1], got, clashes)
			}
		}

		merged, clashes := lines.Merge(base, current, wanted)
		if swapped, others := lines.Merge(base, wanted, current); !bytes.Equal(merged, swapped) || len(clashes) != len(others) {
			t.Fatalf("got %q, %v; with the sides swapped, %q, %v", merged, clashes, swapped, others)
		}
		length := max(1, len(slices.Collect(bytes.Lines(current))))
		for _, r := range clashes {
			if merged != nil || r.First < 1 || r.Last < r.First || r.Last > length {
				t.Fatalf("got %q and a clash at %v of %d lines", merged, r, length)
			}
		}
		if clashes == nil {
			checkLinesSurvive(t, base, current, wanted, merged)
		}
	})
}

// checkLinesSurvive checks that a merge invents no line, joins no two lines,
// and keeps every line that a side brought in.
func checkLinesSurvive(t *testing.T, base, current, wanted, merged []byte) {
	t.Helper()
	tally := map[string][4]int{}
	for n, content := range [][]byte{base, current, wanted, merged} {
		for line := range bytes.Lines(content) {
			counts := tally[string(line)]
			counts[n]++
			tally[string(line)] = counts
		}
	}
	for line, counts := range tally {
		inBase, inCurrent, inWanted, inMerged := counts[0], counts[1], counts[2], counts[3]
		if inMerged > inCurrent+inWanted || inMerged < max(inCurrent, inWanted)-inBase {
			t.Fatalf("%q occurs %v times in base, current, wanted and the merge %q", line, counts, merged)
		}
	}
}
