package worktree

import "strings"

// suspects is a set of paths, kept as a tree so that a scan can follow it down.
// A nil *suspects is empty.
type suspects struct {
	// self is set if this path, and all beneath it, may have changed.
	self    bool
	beneath map[string]*suspects
	// added counts, at the top, how often a path was suspected.
	added int
}

// add suspects a path and all beneath it. A file there is read whatever its stamp.
func (s *suspects) add(path string) { s.reach(path).self = true }

// reach makes the walk go as far as path, and judge it by its stamp.
func (s *suspects) reach(path string) *suspects {
	s.added++
	for name := range strings.SplitSeq(path, "/") {
		if name == "" {
			break
		}
		if s.beneath[name] == nil {
			if s.beneath == nil {
				s.beneath = make(map[string]*suspects)
			}
			s.beneath[name] = new(suspects)
		}
		s = s.beneath[name]
	}
	return s
}

func (s *suspects) children() map[string]*suspects {
	if s == nil {
		return nil
	}
	return s.beneath
}

// count returns the number of paths, those above the suspected ones included.
func (s *suspects) count() int {
	count := 1
	for _, child := range s.beneath {
		count += child.count()
	}
	return count
}

func (s *suspects) isSelf() bool { return s != nil && s.self }
