package worktree

import (
	"context"
	"errors"

	"github.com/undo-engine/undo/objects"
)

// A draft is for the few small files of an ordinary tool call.
const (
	maxDraftPaths = 256
	maxDraftBytes = 4 << 20
	// maxSuspects bounds what gathers between scans, as the kernel bounds its queue.
	maxSuspects = 1 << 16
)

var errNoDraft = errors.New("too much may have changed for a draft")

// Draft is a scan that was made before anybody asked for it.
type Draft struct {
	snapshot *Snapshot
	// base and suspicions are the worktree's as the draft began.
	base       *directory
	suspicions int
	// read holds the files that it read.
	read []objects.Entry
}

// AwaitChange returns once the watcher has seen a write that no scan has, and no
// other just after it, or soon after the context ends. It may be called during a scan.
func (w *Worktree) AwaitChange(ctx context.Context) { w.watcher.await(ctx) }

// CanDraft takes in what the watcher has seen, and reports whether that is little.
func (w *Worktree) CanDraft() bool {
	watching, paths := w.watcher.drain(&w.suspects), w.suspects.count()
	if paths > maxSuspects {
		w.suspects.self, w.suspects.beneath = true, nil
	}
	return watching && w.known != nil && !w.suspects.self && paths <= maxDraftPaths
}

// Draft scans what the watcher has reported, and fails if that is much.
func (w *Worktree) Draft(ctx context.Context, options ScanOptions) (*Draft, error) {
	s := w.newScan(ctx, options)
	if !w.CanDraft() {
		return nil, errNoDraft
	}
	s.draft = &Draft{base: w.known, suspicions: w.suspects.added}
	var err error
	s.draft.snapshot, err = s.run(w.known, &w.suspects, true)
	return s.draft, err
}

// readAll stands in for the scan's, to refuse much reading and to note what was read.
func (d *Draft) readAll(s *scan) error {
	var bytes int64
	for _, entry := range s.unreadFiles {
		bytes += max(entry.Size, maxDraftBytes/maxDraftPaths)
	}
	if bytes > maxDraftBytes {
		return errNoDraft
	}
	err := s.readAll()
	for dir, entry := range s.unreadFiles {
		d.read = append(d.read, objects.Entry{Name: objects.Join(dir, entry.Name), Node: entry.Node})
	}
	return err
}

// Confirm returns the draft's snapshot if a scan would find just that now, or nil.
func (w *Worktree) Confirm(ctx context.Context, d *Draft, options ScanOptions) *Snapshot {
	if options.StatAll || !w.watcher.drain(&w.suspects) || w.known != d.base || w.suspects.added != d.suspicions {
		return nil
	}
	// A write through a memory map raises no event, so a scan would read them again too.
	for _, file := range d.read {
		if now, _ := w.Probe(ctx, file.Name, file.Size, HashOnly{}); now != file.Node {
			return nil
		}
	}
	// This visits only what changes without events, such as git's ignore rules.
	options.Sink = HashOnly{}
	again, err := w.newScan(ctx, options).run(d.snapshot.root, new(suspects), true)
	if err != nil || again.ID() != d.snapshot.ID() || again.Identity != d.snapshot.Identity {
		return nil
	}
	again.trees = d.snapshot.trees
	return again
}
