package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// ScanOptions are the inputs of a scan.
type ScanOptions struct {
	Policy Policy
	Sink   Sink
	Meter  Meter
	// StatAll looks at every file, or at those that StatOnly selects, even if the
	// watcher has reported none.
	StatAll  bool
	StatOnly objects.Filter
}

// scan is one run of [Worktree.Scan]. It walks, which only stats and so can
// refuse a huge tree early; then reads the files that may have changed; then
// seals the directories from the bottom up.
type scan struct {
	ScanOptions
	ctx       context.Context
	began     time.Time
	tree      *Worktree
	policySum uint64
	excluded  map[string]map[string]objects.Reason // by directory, then name
	// draft is set if the scan is one.
	draft *Draft

	root   disk.Dir
	device uint64
	local  bool
	// swept is set if some suspects come from a sweep.
	swept bool

	crew *parallel.Crew
	size size
	// newLink is set when a file turns out to have gained a hard link.
	newLink atomic.Bool

	mu       sync.Mutex
	unread   []batch
	folders  []*folder
	warnings []string

	trees   map[cas.ID]objects.Tree
	encoded []byte // a buffer
}

// Scan reads the workspace as it is now. A root that does not exist is empty.
func (w *Worktree) Scan(ctx context.Context, options ScanOptions) (*Snapshot, error) {
	s := w.newScan(ctx, options)
	return s.run(w.known, &w.suspects, w.watcher.drain(&w.suspects))
}

func (w *Worktree) newScan(ctx context.Context, options ScanOptions) *scan {
	return &scan{
		ScanOptions: options, ctx: ctx, began: time.Now(), tree: w, policySum: options.Policy.sum(),
		excluded: byDirectory(options.Policy.Excluded), trees: make(map[cas.ID]objects.Tree),
	}
}

// run starts from a known state. Watching says that every change since is among
// the suspects.
func (s *scan) run(known *directory, suspects *suspects, watching bool) (_ *Snapshot, err error) {
	snapshot := &Snapshot{root: &directory{previous: known}, trees: s.trees}
	if s.root, err = disk.OpenRoot(s.tree.root); err == nil {
		defer s.root.Close()
		err = s.walkAndRead(snapshot, suspects, watching)
	} else if disk.IsGone(err) {
		snapshot.Missing, err = true, nil
	} else {
		err = fmt.Errorf("cannot open the workspace %q: %w", s.tree.root, err)
	}
	if err == nil {
		snapshot.root, err = s.seal(snapshot.root)
	}
	if err != nil {
		return nil, err
	}
	slices.Sort(s.warnings)
	snapshot.Warnings = s.warnings
	return snapshot, nil
}

func (s *scan) walkAndRead(snapshot *Snapshot, suspects *suspects, watching bool) error {
	info, err := s.root.Info()
	if err != nil {
		return err
	}
	if snapshot.Identity, err = s.root.Identity(); err != nil {
		return err
	}
	snapshot.Mode, s.device, s.local = info.Mode, info.Device, s.root.IsLocal()
	if !s.local {
		s.tree.watcher.stop("the workspace is on a network or foreign file system")
	}
	known := snapshot.root.previous
	// Only a walk of everything sets the watches, and a sweep trusts the stamps of directories.
	if known == nil || watching && snapshot.Identity != s.tree.identity || !s.local {
		suspects.add("")
	}
	if s.swept = !suspects.self && (s.StatAll || !watching); s.swept {
		if !watching {
			s.StatOnly = nil
		}
		err = s.sweep(known, suspects)
	}
	if err == nil {
		err = s.walkFromRoot(snapshot.root, suspects)
	}
	// A write through a hard link raises no event under the file's other names,
	// and only a look at every file finds those.
	if sawAll := suspects.self || s.swept && len(s.StatOnly) == 0; err == nil && s.newLink.Load() && !sawAll {
		suspects.add("")
		*snapshot.root = directory{previous: known}
		err = s.walkFromRoot(snapshot.root, suspects)
	}
	switch {
	case errors.Is(err, errTooLarge), err == nil && s.Policy.Refuse:
		return &TooLargeError{s.largest()}
	case err != nil:
		return err
	case s.draft != nil:
		return s.draft.readAll(s)
	}
	return s.readAll()
}

func (s *scan) walkFromRoot(root *directory, suspects *suspects) error {
	s.Meter.Stage("scanning", 0)
	s.unread, s.folders, s.warnings, s.size = nil, nil, nil, size{}
	dir, err := s.root.Descend("")
	if err != nil {
		return err
	}
	top := visit{into: root, suspects: suspects, folder: new(folder)}
	if top.info, err = dir.Info(); err != nil {
		dir.Close()
		return err
	}
	if s.Policy.NamedOnly {
		top.rules.scope = shut
	}
	defer func(parent context.Context) { s.ctx = parent }(s.ctx)
	err = parallel.Spread(s.ctx, func(ctx context.Context, crew *parallel.Crew) error {
		s.ctx, s.crew = ctx, crew
		return s.walk(dir, top)
	})
	if err != nil {
		return err
	}
	if root.failed != nil {
		return fmt.Errorf("cannot list the workspace %q", s.tree.root)
	}
	return nil
}

func byDirectory(paths map[string]objects.Reason) map[string]map[string]objects.Reason {
	dirs := make(map[string]map[string]objects.Reason)
	for path, reason := range paths {
		dir, name := objects.Split(path)
		if dirs[dir] == nil {
			dirs[dir] = make(map[string]objects.Reason)
		}
		dirs[dir][name] = reason
	}
	return dirs
}

const maxWarnings = 20

func (s *scan) warn(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.warnings) < maxWarnings {
		s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
	}
}

// seal stores a directory's tree after its children's. It returns the previous
// version if nothing at all is different.
func (s *scan) seal(d *directory) (_ *directory, err error) {
	if !d.id.IsZero() {
		return d, nil
	}
	if !d.shared {
		if err := s.sealEntries(d); err != nil {
			return nil, err
		}
	}
	d.revisit = d.revisit || slices.ContainsFunc(d.seen, func(seen sighting) bool { return seen.revisit })

	previous, shared := d.previous.load(), d.shared
	d.previous, d.shared = nil, false
	var like cas.ID
	if previous != nil {
		if shared || slices.Equal(d.tree, previous.tree) {
			d.id, d.tree, d.totals = previous.id, previous.tree, previous.totals
			if d.stamp == previous.stamp && d.rules == previous.rules && d.repo == previous.repo &&
				d.revisit == previous.revisit && (shared || slices.Equal(d.seen, previous.seen)) {
				return previous, nil
			}
			return d, nil
		}
		like, s.trees[previous.id] = previous.id, previous.tree
	}
	d.count()
	s.encoded = objects.AppendTree(s.encoded[:0], d.tree)
	d.id, err = s.Sink.Put(s.encoded, like)
	s.trees[d.id] = d.tree
	return d, err
}

// sealEntries seals the subdirectories, and drops the entries that have vanished.
func (s *scan) sealEntries(d *directory) (err error) {
	kept := 0
	for i := range d.tree {
		entry, seen := &d.tree[i], &d.seen[i]
		if seen.child != nil && seen.child.failed != nil {
			entry.Node, *seen = *seen.child.failed, sighting{revisit: true}
		} else if seen.child != nil {
			if seen.child, err = s.seal(seen.child); err != nil {
				return err
			}
			entry.ID, seen.revisit = seen.child.id, seen.child.revisit
		}
		if entry.Kind == objects.Absent {
			d.stamp = 0 // the name may be back already
			continue
		}
		if kept != i {
			d.tree[kept], d.seen[kept] = *entry, *seen
		}
		kept++
	}
	d.tree, d.seen = d.tree[:kept], d.seen[:kept]
	return nil
}
