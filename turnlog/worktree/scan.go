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
	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
)

// ScanOptions are the inputs of a scan.
type ScanOptions struct {
	Policy
	Sink  Sink
	Meter Meter
	// StatAll looks at every file, or at those that StatOnly selects, even if the
	// watcher has reported none.
	StatAll  bool
	StatOnly objects.Filter
}

// scan is one run of [Worktree.Scan]. It walks, which only stats and so can
// refuse a huge tree early; then reads the files that may have changed; then
// seals the directories from the bottom up.
type scan struct {
	ctx       context.Context
	began     time.Time
	rootPath  string
	root      disk.Dir
	device    uint64
	local     bool
	policy    *Policy
	policySum uint64
	excluded  map[string]map[string]objects.Reason // by directory, then name
	sink      Sink
	meter     Meter
	git       *gitrepo.Reader
	watcher   *watcher

	// swept is set if some suspects come from a sweep, and sweptAll if it saw every file.
	swept, sweptAll bool
	crew            *parallel.Crew
	size            size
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
	s := &scan{
		ctx: ctx, began: time.Now(), rootPath: w.root, policy: &options.Policy, policySum: options.sum(), excluded: byDirectory(options.Excluded),
		sink: options.Sink, meter: options.Meter, git: &w.git, watcher: w.watcher, trees: make(map[cas.ID]objects.Tree),
	}
	snapshot := &Snapshot{root: &directory{previous: w.known}, trees: s.trees}

	var err error
	if s.root, err = disk.OpenRoot(w.root); err == nil {
		defer s.root.Close()
		err = s.walkAndRead(w, snapshot, options)
	} else if disk.IsGone(err) {
		snapshot.Missing, err = true, nil
	} else {
		err = fmt.Errorf("cannot open the workspace %q: %w", w.root, err)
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

func (s *scan) walkAndRead(w *Worktree, snapshot *Snapshot, options ScanOptions) error {
	info, err := s.root.Info()
	if err != nil {
		return err
	}
	if snapshot.Identity, err = s.root.Identity(); err != nil {
		return err
	}
	snapshot.Mode, s.device, s.local = info.Mode, info.Device, s.root.IsLocal()
	if !s.local {
		w.watcher.stop("the workspace is on a network or foreign file system")
	}
	if err := s.findSuspects(w, snapshot.Identity, options); err != nil {
		return err
	}

	err = s.walkFromRoot(snapshot.root, &w.suspects)
	// A write through a hard link raises no event under the file's other names,
	// and only a look at every file finds those.
	if err == nil && s.newLink.Load() && !w.suspects.self && !s.sweptAll {
		w.Suspect("")
		*snapshot.root = directory{previous: w.known}
		err = s.walkFromRoot(snapshot.root, &w.suspects)
	}
	if errors.Is(err, errTooLarge) || err == nil && s.policy.Refuse {
		return &TooLargeError{s.largest()}
	} else if err != nil {
		return err
	}
	return s.readAll()
}

// findSuspects adds the paths that may have changed since the last accepted scan.
func (s *scan) findSuspects(w *Worktree, root disk.Identity, options ScanOptions) error {
	watching := w.watcher.drain(&w.suspects)
	// Only a walk of everything sets the watches, and a sweep trusts the stamps of directories.
	if w.known == nil || watching && root != w.identity || !s.local {
		w.Suspect("")
	}
	if w.suspects.self || watching && !options.StatAll {
		return nil
	}
	if !watching {
		options.StatOnly = nil
	}
	s.swept, s.sweptAll = true, len(options.StatOnly) == 0
	return s.sweep(w.known, options.StatOnly, &w.suspects)
}

func (s *scan) walkFromRoot(root *directory, suspects *suspects) error {
	s.meter.Stage("scanning", 0)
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
	if s.policy.NamedOnly {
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
		return fmt.Errorf("cannot list the workspace %q", s.rootPath)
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
	d.id, err = s.sink.Put(s.encoded, like)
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
