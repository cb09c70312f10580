package lines

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestMerge(t *testing.T) {
	// A space stands for \n.
	for _, c := range []struct {
		name, base, current, wanted, merged string
		clashes                             []Range
	}{
		{name: "all empty"},
		{name: "only wanted changed", base: "a b ", current: "a b ", wanted: "x", merged: "x"},
		{name: "only current changed", base: "a b ", current: "x", wanted: "a b ", merged: "x"},
		{name: "emptied", base: "a ", current: "a "},
		{name: "apart", base: "a b c ", current: "A b c ", wanted: "a b C ", merged: "A b C "},
		{name: "same change", base: "a b c d ", current: "A b c d ", wanted: "A b c D ", merged: "A b c D "},
		{name: "CRLF", base: "a\r b\r c\r ", current: "A\r b\r c\r ", wanted: "a\r b\r ", merged: "A\r b\r "},
		{name: "no final newline", base: "a b c", current: "A b c", wanted: "a b c d", merged: "A b c d"},
		{name: "GBK", base: "\xd6\xd0 b c ", current: "\xce\xc4 b c ", wanted: "\xd6\xd0 b \xff ", merged: "\xce\xc4 b \xff "},
		{
			name: "function added below an edited one", base: "f{ 1 } ",
			current: "f{ 2 } ", wanted: "f{ 1 } g{ 3 } ", merged: "f{ 2 } g{ 3 } ",
		},
		{name: "same line", base: "a b c ", current: "a X c ", wanted: "a Y c ", clashes: []Range{{2, 2}}},
		{name: "touching", base: "a b c ", current: "a B c ", wanted: "a b C ", clashes: []Range{{2, 3}}},
		{name: "both append", base: "a ", current: "a x y ", wanted: "a z ", clashes: []Range{{2, 3}}},
		{name: "append after a lost newline", base: "a ", current: "a", wanted: "a b ", clashes: []Range{{1, 1}}},
		{name: "deleted in current", base: "a b c ", current: "a c ", wanted: "a B c ", clashes: []Range{{1, 1}}},
		{name: "current is empty", base: "a ", wanted: "b ", clashes: []Range{{1, 1}}},
		{name: "line ends converted", base: "a b c ", current: "a\r b\r c\r ", wanted: "a B c ", clashes: []Range{{1, 3}}},
		{
			name: "clashes are lines of current", base: "a b c d e ",
			current: "0 1 a X c Y Y e ", wanted: "a B c D e ", clashes: []Range{{4, 4}, {6, 7}},
		},
		{
			name: "one deletion among equal lines, seen twice", base: "a - - - b ",
			current: "A - - b ", wanted: "a - - b ", clashes: []Range{{1, 3}},
		},
		{
			name: "one insertion, seen twice", base: "f{ 1 } ",
			current: "f{ 2 } g{ 3 } ", wanted: "f{ 1 } g{ 3 } ", clashes: []Range{{2, 6}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := func(s string) []byte { return []byte(strings.ReplaceAll(s, " ", "\n")) }
			merged, clashes := Merge(file(c.base), file(c.current), file(c.wanted))
			if !bytes.Equal(merged, file(c.merged)) || !slices.Equal(clashes, c.clashes) {
				t.Errorf("got %q and %v, want %q and %v", merged, clashes, file(c.merged), c.clashes)
			}
			if (merged == nil) != (c.clashes != nil) {
				t.Errorf("merged is %#v with clashes %v", merged, clashes)
			}
		})
	}
}

func TestIsBinary(t *testing.T) {
	for content, want := range map[string]bool{
		"": false, "text\xff\n": false, "a\x00": true,
		strings.Repeat("a", 7999) + "\x00": true,
		strings.Repeat("a", 8000) + "\x00": false,
	} {
		if got := IsBinary([]byte(content)); got != want {
			t.Errorf("IsBinary(%.10q, %d bytes) = %v", content, len(content), got)
		}
	}
}

const largeLines = 100_000

func large(line func(i int) string) []byte {
	var content []byte
	for i := range largeLines {
		content = append(content, line(i)...)
	}
	return content
}

func numbered(i int) string { return fmt.Sprintf("\tline %d of a large file\n", i) }

// code is numbered, with the repeated lines of a program in between.
func code(i int) string {
	if i%5 < 2 {
		return []string{"}\n", "\n"}[i%5]
	}
	return numbered(i)
}

// replacing puts text in place of one line in every period.
func replacing(line func(int) string, period, phase int, text string) func(int) string {
	return func(i int) string {
		if i%period == phase {
			return text
		}
		return line(i)
	}
}

type largeCase struct {
	name                  string
	base, current, wanted []byte
	merged                []byte // nil for a clash
}

func largeCases() []largeCase {
	rng := rand.New(rand.NewPCG(2, 2))
	equal := func(int) string { return "x\n" }
	edited := func(name string, line func(int) string, period int, ours, theirs string) largeCase {
		current := replacing(line, period, 2, ours)
		return largeCase{
			name, large(line), large(current), large(replacing(line, period, 7, theirs)),
			large(replacing(current, period, 7, theirs)),
		}
	}
	moved := func(line func(int) string) func(int) string {
		return func(i int) string {
			if i < 30_000 {
				i = (i + 10_000) % 30_000
			}
			return line(i)
		}
	}
	lateEdit := replacing(code, largeLines, 90_002, "theirs\n")
	shuffled := func() []byte {
		order := rng.Perm(largeLines)
		return large(func(i int) string { return numbered(order[i]) })
	}
	return []largeCase{
		edited("100 edits a side", code, 1000, "ours\n", "theirs\n"),
		edited("10000 edits a side", code, 10, "ours\n", "theirs\n"),
		edited("10000 deletions a side", numbered, 10, "", ""),
		{"10000 lines moved", large(code), large(moved(code)), large(lateEdit), large(moved(lateEdit))},
		{"all lines equal", large(equal), large(replacing(equal, 3, 0, "y\n")), large(replacing(equal, 7, 0, "")), nil},
		{"two random symbols", randomLines(rng, largeLines, 2), randomLines(rng, largeLines, 2), randomLines(rng, largeLines, 2), nil},
		{"reversed", large(numbered), large(func(i int) string { return numbered(largeLines - i) }), large(code), nil},
		{"shuffled", large(numbered), shuffled(), shuffled(), nil},
		{"everything changed", large(numbered), large(equal), randomLines(rng, largeLines, 1<<30), nil},
	}
}

func TestLargeAndHostileFiles(t *testing.T) {
	for _, c := range largeCases() {
		t.Run(c.name, func(t *testing.T) {
			if merged, clashes := Merge(c.base, c.current, c.wanted); !bytes.Equal(merged, c.merged) {
				t.Errorf("got %d bytes and %d clashes, want %d bytes", len(merged), len(clashes), len(c.merged))
			}
			a, b := split(c.base), split(c.current)
			if !bytes.Equal(replay(a, b, diff(a, b)), c.current) {
				t.Error("the hunks do not lead from base to current")
			}
		})
	}
}

func BenchmarkMerge(b *testing.B) {
	for _, c := range largeCases() {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Merge(c.base, c.current, c.wanted)
			}
		})
	}
}

func BenchmarkPatch(b *testing.B) {
	c := largeCases()[0]
	for b.Loop() {
		Patch("f", Side{Content: c.base, Mode: 0o100644}, Side{Content: c.current, Mode: 0o100644})
	}
}
