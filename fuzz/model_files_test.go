package fuzz_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// The paths that histories use. "swap" is a file at some times and a directory
// at others; "run.log" and "gen" are ignored at times.
var filePaths = []string{"a", "b", "lib/c", "lib/deep/d", "binary", "swap", "swap/x", "swap/y", "run.log", "gen/p", "gen/q", ignoreFile}

const ignoreFile = ".gitignore"

type entryKind int

const (
	absent entryKind = iota
	regular
	directory
	uncovered
)

// An entry is what a path holds. Every file has the same three slots, each a
// line, with fixed lines between them. So the right result of a merge is known
// without a diff: it is decided slot by slot.
type entry struct {
	kind       entryKind
	slots      [3]string
	executable bool
}

func (e entry) content(name string) string {
	if name == "binary" {
		return "\x00" + strings.Join(e.slots[:], "\n\x00\n")
	}
	return e.slots[0] + "\n# one\r\n" + e.slots[1] + "\n# two\n" + e.slots[2]
}

func (e entry) String() string {
	if e.kind == regular {
		return fmt.Sprintf("%q executable=%v", e.slots, e.executable)
	}
	return [...]string{absent: "absent", directory: "a directory", uncovered: "not covered"}[e.kind]
}

// mergeValue applies the change from base to wanted to current.
func mergeValue[T comparable](base, current, wanted T) (merged T, clean bool) {
	if current == base {
		return wanted, true
	}
	return current, wanted == base || wanted == current
}

func mergeEntry(name string, base, current, wanted entry) (merged entry, clean bool) {
	if merged, clean = mergeValue(base, current, wanted); clean {
		return merged, true
	}
	if base.kind != regular || current.kind != regular || wanted.kind != regular {
		return current, false
	}
	merged.executable, _ = mergeValue(base.executable, current.executable, wanted.executable)
	if name == "binary" {
		merged.slots, clean = mergeValue(base.slots, current.slots, wanted.slots)
		return merged, clean
	}
	for i := range merged.slots {
		if merged.slots[i], clean = mergeValue(base.slots[i], current.slots[i], wanted.slots[i]); !clean {
			return current, false
		}
	}
	return merged, true
}

// A state is the workspace, or a snapshot of it. One that the model has kept is
// never changed.
type state map[string]entry

// at looks a path up. The mark "not covered" holds for all beneath it.
func (s state) at(name string) entry {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if s[dir].kind == uncovered {
			return s[dir]
		}
	}
	return s[name]
}

func (s state) hasBelow(dir string) bool {
	return slices.ContainsFunc(pathsOf(s), func(name string) bool { return isBelow(name, dir) })
}

func isBelow(name, dir string) bool { return strings.HasPrefix(name, dir+"/") }

// isSelected reports whether name is one of paths or below one. No paths select all.
func isSelected(name string, paths []string) bool {
	return paths == nil || slices.ContainsFunc(paths, func(p string) bool { return name == p || isBelow(name, p) })
}

// pathsOf returns the paths of all the states, parents first.
func pathsOf(states ...state) []string {
	var names []string
	for _, s := range states {
		names = slices.AppendSeq(names, maps.Keys(s))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ignoreRules is the rule that each slot of the ignore file may hold.
var ignoreRules = [3]string{"*.log", "gen/", "/b"}

func (s state) ignores(name string) bool {
	slots := s[ignoreFile].slots
	return slots[0] == ignoreRules[0] && name == "run.log" ||
		slots[1] == ignoreRules[1] && isSelected(name, []string{"gen"}) ||
		slots[2] == ignoreRules[2] && name == "b"
}

// with returns the state after writing the wanted entries, as far as they fit:
// a directory goes only once it is empty, and nothing goes below a file.
func (s state) with(wanted state) state {
	next := maps.Clone(s)
	names := pathsOf(wanted)
	for _, name := range slices.Backward(names) {
		if next[name].kind != wanted[name].kind && !next.hasBelow(name) {
			delete(next, name)
		}
	}
	for _, name := range names {
		blocked := wanted[name].kind == absent || next[name].kind == directory
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			blocked = blocked || next[dir].kind == regular
		}
		if blocked {
			continue
		}
		next[name] = wanted[name]
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			next[dir] = entry{kind: directory}
		}
	}
	return next
}
