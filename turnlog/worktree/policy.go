package worktree

import (
	"fmt"
	"hash/fnv"
	"strings"

	"github.com/undo-engine/undo/objects"
)

// Policy is what decides coverage besides the ignore files on disk.
type Policy struct {
	MaxFileSize int64
	// MaxFiles and MaxBytes are the size past which a scan gives up.
	MaxFiles int
	MaxBytes int64
	// Refuse makes it give up in any case, once it can name the largest folders.
	Refuse bool
	// UserHome is where git's global files are.
	UserHome string
	// Named are the paths that writing tools have named.
	Named *PathSet
	// NamedOnly covers those and nothing else.
	NamedOnly bool
	// Narrowed covers those, and what was covered before.
	Narrowed bool
	// Excluded are never covered, each for its reason.
	Excluded map[string]objects.Reason
	// WasCovered tells whether the last recorded tree covers a path. It also
	// stands in for an ignore file that cannot be read.
	WasCovered func(path string) bool
}

// sum is a fingerprint of all that could change the verdict on a path that has
// not itself changed. A newly named path is suspected instead.
func (p Policy) sum() uint64 {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, p.MaxFileSize, p.NamedOnly, p.Excluded)
	return hash.Sum64()
}

// PathSet is a set of paths that also knows the directories above them. The
// zero PathSet is empty, and so is a nil one.
type PathSet struct {
	// paths holds true for a member and false for a directory above one.
	paths map[string]bool
}

// Add puts a path in the set.
func (s *PathSet) Add(path string) {
	if s.paths == nil {
		s.paths = make(map[string]bool)
	}
	s.paths[path] = true
	for dir, _ := objects.Split(path); dir != ""; dir, _ = objects.Split(dir) {
		if _, known := s.paths[dir]; known {
			break
		}
		s.paths[dir] = false
	}
}

// Has reports whether the path is in the set.
func (s *PathSet) Has(path string) bool { return s != nil && s.paths[path] }

// leadsTo reports whether the path is in the set or above a member.
func (s *PathSet) leadsTo(path string) (known bool) {
	if s != nil {
		_, known = s.paths[path]
	}
	return known
}

// builtinIgnores are folders that tools fill and can fill again.
const builtinIgnores = `node_modules/
bower_components/
.pnpm-store/
.next/
.nuxt/
.svelte-kit/
.turbo/
.parcel-cache/
.venv/
__pycache__/
.tox/
.mypy_cache/
.pytest_cache/
.ruff_cache/
.gradle/
.terraform/
.direnv/
.jj/
.hg/
.svn/
.DS_Store
`

// maxPrecious is the size up to which a precious file is covered though ignored.
const maxPrecious = 1 << 20

// isPrecious reports whether a file is of the kind that people ignore because
// it is private, not because it can be made again.
func isPrecious(name string) bool {
	return name == ".env" || name == ".envrc" || strings.HasPrefix(name, ".env.") ||
		strings.HasSuffix(name, ".local") || strings.Contains(name, ".local.")
}
