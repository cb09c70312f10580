package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// fewFiles is up to how many files are synced one by one. More are synced with
// their whole disk, which is quicker but waits for other programs' writes too.
const fewFiles = 64

// ownerAll lets the owner list, enter and change a directory.
const ownerAll = 0o700

// ApplyOptions are the inputs of [Plan.Apply].
type ApplyOptions struct {
	// Turn names the temporary files, for [Worktree.ClearTemps].
	Turn int
	// RootMode is for a root that has to be made again.
	RootMode uint16
	// Step is called before each phase, so that a test can crash there.
	Step func(name string)
}

type applier struct {
	*Plan
	ApplyOptions
	temps atomic.Int64

	mu sync.Mutex
	// unlocked holds the modes of the directories that were made writable.
	unlocked map[string]uint16
}

// Apply takes the steps and leaves each one's failure in its Err. It cannot be
// cancelled, since a finished restore is easier to take back than half of one.
func (p *Plan) Apply(options ApplyOptions) {
	a := &applier{Plan: p, ApplyOptions: options, unlocked: make(map[string]uint16)}
	steps := p.Steps()
	p.meter.Stage("restoring", len(steps))
	if err := a.makeRoot(); err != nil {
		failAll(slices.Concat(byParent(steps, anyStep)...), err)
	}
	cores := runtime.GOMAXPROCS(0)

	// Deleting comes first, since on a disk that folds case the name to delete
	// may be the name to create.
	a.Step("restore.delete")
	a.each(cores, byParent(steps, func(s *Step) bool { return s.clears(objects.File) }), a.removeFile)
	for _, step := range slices.Backward(steps) {
		if step.Err == nil && step.clears(objects.Dir) {
			a.each(1, [][]*Step{{step}}, a.removeDir)
		}
	}
	a.Step("restore.mkdir")
	for _, step := range steps {
		if step.Err == nil && step.Want.Kind == objects.Dir && step.Live.Kind != objects.Dir {
			a.each(1, [][]*Step{{step}}, a.makeDir)
		}
	}

	a.Step("restore.write")
	a.writeFiles(byParent(steps, (*Step).writes))
	a.Step("restore.modes")
	a.setModes(steps)
}

func (a *applier) makeRoot() error {
	if !a.live.Missing || len(a.steps) == 0 {
		return nil
	}
	if err := os.MkdirAll(a.tree.root, defaultDirMode); err != nil {
		return err
	}
	return os.Chmod(a.tree.root, fs.FileMode(a.RootMode|ownerAll).Perm())
}

// writeFiles makes every new file durable before it renames any, so that power
// loss leaves each path with its old content or its new.
func (a *applier) writeFiles(groups [][]*Step) {
	writing := slices.Concat(groups...)
	syncEach, workers := true, fewFiles // syncs that overlap share a journal commit
	if len(writing) > fewFiles && disk.CanSyncAll {
		syncEach, workers = false, runtime.GOMAXPROCS(0)
	} else if len(writing) <= fewFiles {
		groups = slices.Collect(slices.Chunk(writing, 1))
	}
	var disks sync.Map
	a.each(workers, groups, func(at place, step *Step) error {
		if !syncEach {
			disks.LoadOrStore(at.info.Device, at.path)
		}
		return a.stage(at, step, syncEach)
	})
	var syncErr error
	for _, path := range disks.Range {
		syncErr = errors.Join(syncErr, a.inDir(path.(string), disk.Dir.SyncAll))
	}

	a.Step("restore.rename")
	a.each(runtime.GOMAXPROCS(0), byParent(writing, anyStep), func(at place, step *Step) error {
		if syncErr != nil {
			return errors.Join(syncErr, at.Remove(step.temp))
		}
		a.Step("restore.file")
		return a.install(at, step)
	})
}

// place is a step's open parent directory, and its name there.
type place struct {
	disk.Dir
	path, name string
	info       disk.Info
}

// each takes one part of every step, in its parent directory made writable.
func (a *applier) each(workers int, groups [][]*Step, take func(place, *Step) error) {
	_ = inParallel(context.Background(), workers, groups, func(_ context.Context, siblings []*Step) error {
		parent, _ := parentOf(siblings[0].Path)
		err := a.inDir(parent, func(dir disk.Dir) error {
			info, err := a.unlock(dir, parent)
			for _, step := range siblings {
				if step.Err = err; err == nil {
					_, name := parentOf(step.Path)
					step.Err = take(place{dir, parent, name, info}, step)
				}
			}
			return nil
		})
		if err != nil {
			failAll(siblings, err)
		}
		return nil
	})
}

func (a *applier) inDir(path string, use func(disk.Dir) error) error {
	dir, err := a.tree.openDir(path)
	if disk.IsSwapped(err) || disk.IsGone(err) {
		return fmt.Errorf("directory %q: %w", path, ErrChanged)
	} else if err != nil {
		return fmt.Errorf("directory %q: %w", path, err)
	}
	defer dir.Close()
	return use(dir)
}

// unlock makes a read-only directory writable until setModes.
func (a *applier) unlock(dir disk.Dir, path string) (disk.Info, error) {
	info, err := dir.Info()
	// If the directory is somebody else's, the write itself says so.
	if err == nil && info.Mode&ownerAll != ownerAll && dir.Chmod(info.Mode|ownerAll) == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.unlocked[path] = info.Mode
	}
	return info, err
}

func (a *applier) removeDir(at place, step *Step) error {
	if err := at.RemoveDir(at.name); errors.Is(err, fs.ErrExist) {
		return ErrChanged // not empty after all
	} else if err != nil {
		return err
	}
	step.cleared = true
	delete(a.unlocked, step.Path)
	a.meter.Add(1)
	return nil
}

func (a *applier) makeDir(at place, step *Step) error {
	if err := at.Mkdir(at.name); err != nil {
		return err
	}
	dir, err := at.OpenDir(at.name)
	if err != nil {
		return err
	}
	defer dir.Close()
	if os.Geteuid() == 0 {
		_ = dir.Chown(at.info.Owner)
	}
	a.meter.Add(1)
	return ignoreModeless(dir.Chmod(step.Want.Mode | ownerAll))
}

// ignoreModeless forgives a disk, such as FAT, that refuses to set the mode of
// an entry that we have just made.
func ignoreModeless(err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// setModes goes from the bottom up, since a mode may lock us out.
func (a *applier) setModes(steps []*Step) {
	modes := a.unlocked
	for _, step := range steps {
		switch {
		case step.Err != nil:
		case step.Want.Kind == objects.Dir && (step.Live.Kind == objects.Dir || step.Want.Mode&ownerAll != ownerAll):
			modes[step.Path] = step.Want.Mode
		case step.Want.Kind == objects.File && !step.writes():
			parent, name := parentOf(step.Path)
			step.Err = a.inDir(parent, func(dir disk.Dir) error { return chmodFile(dir, name, step) })
		}
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
		err := a.inDir(path, func(dir disk.Dir) error { return dir.Chmod(modes[path]) })
		if step := a.steps[path]; step != nil && step.Err == nil && step.Live.Kind == objects.Dir {
			step.Err = err
		}
	}
}

const tempSuffix = ".tmp"

func tempPrefix(turn int) string { return fmt.Sprintf(".undo-%d-", turn) }

func (a *applier) tempName() string {
	return fmt.Sprintf("%s%d%s", tempPrefix(a.Turn), a.temps.Add(1), tempSuffix)
}

// ClearTemps deletes the temporary files that a killed restore of these paths left.
func (w *Worktree) ClearTemps(turn int, paths []string) error {
	parents := make(map[string]bool)
	for _, path := range paths {
		parent, _ := parentOf(path)
		parents[parent] = true
	}
	var failed error
	for parent := range parents {
		dir, err := w.openDir(parent)
		if err != nil {
			continue // it was never made, or is out of reach now
		}
		names, _ := dir.Names()
		for _, name := range names {
			if strings.HasPrefix(name, tempPrefix(turn)) && strings.HasSuffix(name, tempSuffix) {
				failed = errors.Join(failed, dir.Remove(name))
			}
		}
		dir.Close()
	}
	return failed
}
