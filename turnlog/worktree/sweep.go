package worktree

import (
	"context"
	"sync"

	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// sweep does a watcher's job by brute force: it stats every known entry, and
// points the walk at each that its stamp does not vouch for. Anything out of the
// ordinary it leaves to the walk in the same way. It builds nothing, so it costs
// little more than its system calls.
type sweep struct {
	ctx    context.Context
	crew   *parallel.Crew
	meter  Meter
	device uint64
	only   objects.Filter

	mu    sync.Mutex
	found *suspects
}

func (s *scan) sweep(known *directory, found *suspects) error {
	s.Meter.Stage("scanning", known.files)
	return parallel.Spread(s.ctx, func(ctx context.Context, crew *parallel.Crew) error {
		w := &sweep{ctx: ctx, crew: crew, meter: s.Meter, device: s.device, only: s.StatOnly, found: found}
		return w.enter(s.root, ".", "", known)
	})
}

func (w *sweep) doubt(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.found.reach(path)
}

func (w *sweep) enter(parent disk.Dir, name, path string, known *directory) error {
	dir, err := parent.OpenDir(name)
	if err != nil {
		w.doubt(path)
		return nil
	}
	return w.crew.Offer(func() error { return w.check(dir, path, known) })
}

// check closes dir.
func (w *sweep) check(dir disk.Dir, path string, known *directory) error {
	defer dir.Close()
	info, err := dir.Info()
	if err != nil || info.Device != w.device || w.ctx.Err() != nil {
		w.doubt(path)
		return w.ctx.Err()
	}
	if stampOf(info) != known.stamp {
		w.doubt(path)
	}
	files, all := 0, w.only.Selects(path)
	for entry, seen := range known.entries {
		switch {
		case !all && !w.only.LeadsTo(objects.Join(path, entry.Name)):
		case seen.child != nil:
			if err := w.enter(dir, entry.Name, objects.Join(path, entry.Name), seen.child); err != nil {
				return err
			}
		case seen.stamp == 0 || !stillHas(dir, entry.Name, seen.stamp):
			w.doubt(objects.Join(path, entry.Name))
		default:
			files++
		}
	}
	w.meter.Add(files)
	return nil
}

func stillHas(dir disk.Dir, name string, was stamp) bool {
	info, err := dir.Stat(name)
	return err == nil && stampOf(info) == was
}
