// Package lines compares and merges text files line by line. Start at [Merge];
// [Patch] and [Count] describe a change.
//
// A line is the bytes up to and including a \n, or up to the end of the file.
// Nothing is decoded or normalised, so CRLF, a missing final newline and any
// encoding come through as they were.
//
// The diff is written here because a merge needs two things that the Go diff
// libraries do not offer together: a bound on the work that is counted in
// steps, so that a result never depends on the machine's load, and changes
// that sit in one predictable place among repeated lines.
package lines

import "bytes"

// MaxSize is the largest content, in bytes, to pass to this package. Callers
// treat larger files as binary.
const MaxSize = 64 << 20

// IsBinary reports whether content has a NUL byte in its first 8000 bytes,
// which is how git judges.
func IsBinary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0
}

// Count returns how many lines the change from before to after adds and removes.
func Count(before, after []byte) (insertions, deletions int) {
	return total(diff(split(before), split(after)))
}

// A text is a file's content, indexed by line from 0.
type text struct {
	content []byte
	starts  []int // the offset of each line, then len(content)
}

func split(content []byte) text {
	starts := make([]int, 1, bytes.Count(content, []byte{'\n'})+2)
	offset := 0
	for line := range bytes.Lines(content) {
		offset += len(line)
		starts = append(starts, offset)
	}
	return text{content, starts}
}

func (t text) len() int { return len(t.starts) - 1 }

func (t text) line(i int) []byte { return t.content[t.starts[i]:t.starts[i+1]] }

func (t text) slice(s span) []byte { return t.content[t.starts[s.start]:t.starts[s.end]] }

// repeats reports whether lines i and j are the same.
func (t text) repeats(i, j int) bool { return bytes.Equal(t.line(i), t.line(j)) }

// A span is the lines from start up to, but without, end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }
