package worktree

import "strings"

// suspects is a set of paths, kept as a tree so that a scan can follow it down.
// A nil *suspects is empty.
type suspects struct {
	// self is set if this path, and all beneath it, may have changed.
	self    bool
	beneath map[string]*suspects
}

func (s *suspects) add(path string) {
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
	s.self = true
}

func (s *suspects) child(name string) *suspects {
	if s == nil {
		return nil
	}
	return s.beneath[name]
}

func (s *suspects) isSelf() bool { return s != nil && s.self }
