// Package ignore matches paths against ignore files exactly as git does.
//
// Start at [Stack]: a directory walker pushes each ignore file that it meets
// and asks for a [Verdict] on each entry. Names are bytes, not runes, and case
// is folded for ASCII only.
package ignore

import (
	"encoding/binary"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// A Verdict is what the last matching pattern says about a path.
type Verdict uint8

// The verdicts.
const (
	Unmatched Verdict = iota // no pattern matches
	Ignored                  // a plain pattern matches
	Included                 // a negated pattern matches
)

// A Stack is an immutable chain of ignore files, later ones overriding earlier.
// The nil *Stack is empty. It is safe for concurrent use.
type Stack struct {
	below    *Stack
	dir      string
	text     []byte
	foldCase bool
	sum      uint64

	compile  sync.Once // most scans visit no new path, so the first Match pays
	patterns table
}

// Push returns s with one more file, whose patterns are relative to dir ("" or
// "a/b"). It keeps text, which the caller must not change afterwards.
func (s *Stack) Push(dir string, text []byte, foldCase bool) *Stack {
	fields := make([]byte, 0, 25)
	for _, sum := range [...]uint64{s.Sum(), xxhash.Sum64String(dir), xxhash.Sum64(text)} {
		fields = binary.LittleEndian.AppendUint64(fields, sum)
	}
	if foldCase {
		fields = append(fields, 1)
	}
	return &Stack{below: s, dir: dir, text: text, foldCase: foldCase, sum: xxhash.Sum64(fields)}
}

// Sum is a fingerprint of everything pushed, stable across processes. It is 0
// for the empty stack.
func (s *Stack) Sum() uint64 {
	if s == nil {
		return 0
	}
	return s.sum
}

// Match judges the entry called name in the directory dir ("" or "a/b"). It
// does not judge dir: the caller must not descend into an ignored directory.
func (s *Stack) Match(dir, name string, isDir bool) Verdict {
	if s == nil {
		return Unmatched
	}
	e := entry{name: name, isDir: isDir, keys: keysOf(name)}
	for file := s; file != nil; file = file.below {
		var inside bool
		if e.dir, inside = relative(dir, file.dir); !inside {
			continue
		}
		file.compile.Do(func() { file.patterns = newTable(parse(string(file.text), file.foldCase)) })
		if verdict := file.patterns.judge(&e); verdict != Unmatched {
			return verdict
		}
	}
	return Unmatched
}

// relative returns dir as seen from base, if it is base or lies below it.
func relative(dir, base string) (rel string, inside bool) {
	rel, inside = strings.CutPrefix(dir, base)
	if !inside || base == "" || rel == "" {
		return rel, inside
	}
	return strings.CutPrefix(rel, "/")
}
