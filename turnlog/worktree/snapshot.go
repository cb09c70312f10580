package worktree

import (
	"strings"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// Snapshot is the outcome of a scan.
type Snapshot struct {
	// Identity and Mode are the root's, unless it is Missing.
	Identity disk.Identity
	Mode     uint16
	Missing  bool
	Warnings []string

	root  *directory
	trees map[cas.ID]objects.Tree
}

// ID returns the root tree's.
func (s *Snapshot) ID() cas.ID { return s.root.id }

// Empty reports whether the root holds nothing at all.
func (s *Snapshot) Empty() bool { return len(s.root.load().tree) == 0 && !s.root.repo }

// Changed returns the trees that the scan made, and those that they replace.
func (s *Snapshot) Changed() map[cas.ID]objects.Tree { return s.trees }

// Size returns the number of covered files and their total length.
func (s *Snapshot) Size() (files int, bytes int64) { return s.root.files, s.root.bytes }

// Lookup returns the node at path. Beneath a mark it returns that mark.
func (s *Snapshot) Lookup(path string) objects.Node {
	node, _ := s.find(path)
	return node.Shallow()
}

// IsRepo reports whether path is a directory with a .git.
func (s *Snapshot) IsRepo(path string) bool {
	_, dir := s.find(path)
	return dir != nil && dir.repo
}

// find also returns the directory at path, if it is one.
func (s *Snapshot) find(path string) (objects.Node, *directory) {
	node, dir := objects.Root(s.root.id), s.root.load()
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || node.Kind == objects.Uncovered {
			break
		}
		if dir == nil {
			return objects.Node{}, nil
		}
		i, found := dir.tree.Index(name)
		if !found {
			return objects.Node{}, nil
		}
		node, dir = dir.tree[i].Node, dir.seen[i].child.load()
	}
	return node, dir
}

// Uncovered returns the number of marks, and up to limit each of those that
// nobody asked for and of the others, nearest the root first. Their names are
// whole paths.
func (s *Snapshot) Uncovered(limit int) (marks []objects.Entry, total int) {
	surprises := s.marks(limit, false, func(d *directory) int { return d.surprises })
	return append(surprises, s.marks(limit, true, func(d *directory) int { return d.uncovered - d.surprises })...), s.root.uncovered
}

func (s *Snapshot) marks(limit int, chosen bool, count func(*directory) int) (marks []objects.Entry) {
	type place struct {
		path string
		dir  *directory
	}
	limit = min(limit, count(s.root))
	for queue := []place{{"", s.root}}; len(queue) > 0 && len(marks) < limit; queue = queue[1:] {
		at := queue[0]
		for entry, seen := range at.dir.entries {
			if child := seen.child; child != nil && count(child) > 0 {
				queue = append(queue, place{objects.Join(at.path, entry.Name), child})
			} else if entry.Kind == objects.Uncovered && entry.Reason.Chosen() == chosen && len(marks) < limit {
				marks = append(marks, objects.Entry{Name: objects.Join(at.path, entry.Name), Node: entry.Node})
			}
		}
	}
	return marks
}
