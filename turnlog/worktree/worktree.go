// Package worktree reads and writes the files of a workspace. Start at
// [Worktree.Scan], which turns the disk into trees, and [Plan], which turns
// wanted changes into writes.
//
// A scan visits only suspected paths (walk.go), which it learns from the kernel
// (watcher_linux.go) or by a stat of every file (sweep.go). It can be made ahead
// of time (draft.go).
package worktree

import (
	"io"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
)

// Worktree is a workspace's files, and what is remembered of them between
// scans. It is not safe for concurrent use.
type Worktree struct {
	root string
	git  gitrepo.Reader

	// known is the last accepted scan. All its blobs are in the store.
	known    *directory
	identity disk.Identity
	unsaved  bool

	// suspects are the paths that may differ from known. The watcher or a
	// sweep finds them.
	suspects suspects
	watcher  *watcher
}

// New returns the worktree at an absolute path, with nothing remembered.
func New(root string) *Worktree { return &Worktree{root: root} }

// Sink takes the content that a scan reads. It is safe for concurrent use.
type Sink interface {
	Put(content []byte, like cas.ID) (cas.ID, error)
	PutStream(r io.Reader, like cas.ID) (cas.ID, int64, error)
}

// HashOnly is the Sink of a scan that must not write. Such a scan cannot be accepted.
type HashOnly struct{}

// Put returns the content's ID.
func (HashOnly) Put(content []byte, _ cas.ID) (cas.ID, error) { return cas.Sum(content), nil }

// PutStream returns the content's ID and size.
func (HashOnly) PutStream(r io.Reader, _ cas.ID) (cas.ID, int64, error) { return cas.SumStream(r) }

// Meter counts the progress of long work. It is safe for concurrent use.
type Meter interface {
	// Stage starts counting anew; total is zero if it is unknown.
	Stage(name string, total int)
	Add(done int)
}

// Accept makes the latest scan the start of the next. Its blobs must be durable.
func (w *Worktree) Accept(s *Snapshot) {
	w.unsaved = w.unsaved || s.root != w.known
	w.known, w.identity, w.suspects = s.root, s.Identity, suspects{}
}

// Suspect makes the next scan look at path again, and read it if it is a file.
func (w *Worktree) Suspect(path string) { w.suspects.add(path) }

// Known returns the root tree of the last accepted scan, or zero.
func (w *Worktree) Known() cas.ID {
	if w.known == nil {
		return cas.ID{}
	}
	return w.known.id
}

// Forget drops what is remembered, so that the next scan reads every file.
func (w *Worktree) Forget() { w.known, w.unsaved = nil, false }

// Watch makes scans cost what changed, where the system allows it.
func (w *Worktree) Watch() { w.watcher = newWatcher(w.root) }

// Watching returns the number of watched directories, or why scans stat every file.
func (w *Worktree) Watching() (directories int, polling string) { return w.watcher.state() }

// Close releases the watches.
func (w *Worktree) Close() { w.watcher.stop("closed") }
