package gitrepo

import (
	"bytes"
	"sort"
)

// A pathSet is a sorted list of paths in two allocations, neither of which the
// garbage collector has to scan.
type pathSet struct {
	text []byte   // each path, then a NUL
	ends []uint32 // where each NUL is
	sum  uint64
}

func (s *pathSet) len() int { return len(s.ends) }

func (s *pathSet) at(i int) []byte {
	if i == 0 {
		return s.text[:s.ends[0]]
	}
	return s.text[s.ends[i-1]+1 : s.ends[i]]
}

func (s *pathSet) add(path []byte) {
	s.text = append(append(s.text, path...), 0)
	s.ends = append(s.ends, uint32(len(s.text)-1))
}

// ceiling returns the first path that does not sort before key, or nil.
func (s *pathSet) ceiling(key []byte) []byte {
	i := sort.Search(s.len(), func(i int) bool { return bytes.Compare(s.at(i), key) >= 0 })
	if i == s.len() {
		return nil
	}
	return s.at(i)
}

func (s *pathSet) hasPrefix(prefix []byte) bool { return bytes.HasPrefix(s.ceiling(prefix), prefix) }

// covers reports whether the set holds path or something below it.
func (s *pathSet) covers(path string) bool {
	if path == "" {
		return s.len() > 0
	}
	key := append(make([]byte, 0, 256), path...)
	return bytes.Equal(s.ceiling(key), key) || s.hasPrefix(append(key, '/'))
}

// coversFolded is covers for any ASCII case of path[from:], which it scribbles
// on. It follows only spellings that start some path, so it needs no second,
// folded copy of the set.
func (s *pathSet) coversFolded(path []byte, from int) bool {
	const caseBit = 'a' ^ 'A'
	for i := from; i < len(path); i++ {
		if c := path[i] | caseBit; c < 'a' || c > 'z' {
			continue
		}
		for range 2 {
			if s.hasPrefix(path[:i+1]) && s.coversFolded(path, i+1) {
				return true
			}
			path[i] ^= caseBit
		}
		return false
	}
	return s.covers(string(path))
}
