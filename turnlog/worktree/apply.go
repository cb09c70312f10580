package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// fewFiles is up to how many files are synced one by one. More are synced with
// their whole disk, which is quicker but waits for other programs' writes too.
const fewFiles = 64

const (
	// A wave writes in so many directories, which it holds open. Several waves
	// overlap, so that one is being written while others wait for the disk.
	waveDirs = 96
	waves    = 3
	// freeing is how many workers get rid of old files. Each may wait for the disk.
	freeing = 16
)

// ownerAll lets the owner list, enter and change a directory.
const ownerAll = 0o700

// ApplyOptions are the inputs of [Plan.Apply].
type ApplyOptions struct {
	// Turn names the temporary files, for [Worktree.CleanUp].
	Turn int
	// RootMode is for a root that has to be made again.
	RootMode uint16
	// Step is called before each phase, so that a test can crash there.
	Step func(name string)
}

type applier struct {
	*Plan
	ApplyOptions
	// barred holds the directories that could not be made. Whatever answers to
	// their names is not to be written in.
	barred   map[string]error
	creating [31]sync.Mutex // by directory

	mu sync.Mutex
	// unlocked holds the modes of the directories that were made writable.
	unlocked map[string]uint16
}

// Apply takes the steps and leaves each one's failure in its Err. It cannot be
// cancelled, since a finished restore is easier to take back than half of one.
func (p *Plan) Apply(options ApplyOptions) {
	a := &applier{Plan: p, ApplyOptions: options, barred: make(map[string]error), unlocked: make(map[string]uint16)}
	steps := p.Steps()
	p.meter.Stage("restoring", len(steps))
	if err := a.makeRoot(); err != nil {
		failAll(slices.Concat(byParent(steps, anyStep)...), err)
	}

	// Deleting comes first, since on a disk that folds case the name to delete
	// may be the name to create.
	a.Step("restore.delete")
	a.each(freeing, byParent(steps, func(s *Step) bool { return s.clears(objects.File) }), a.removeFile)
	for _, step := range slices.Backward(steps) {
		if step.Err == nil && step.clears(objects.Dir) {
			a.each(1, [][]*Step{{step}}, a.removeDir)
		}
	}
	a.Step("restore.mkdir")
	for _, step := range steps {
		if step.Err == nil && step.Want.Kind == objects.Dir && step.Live.Kind != objects.Dir {
			if a.each(1, [][]*Step{{step}}, a.makeDir); step.Err != nil {
				a.barred[step.Path] = step.Err
			}
		}
	}

	a.Step("restore.write")
	a.writeFiles(byParent(steps, (*Step).writes))
	a.Step("restore.modes")
	a.setModes(steps)
	a.syncDirs(steps)
}

// syncDirs makes the new names durable before the restore is logged as done.
// Otherwise power loss could bring back the old files, and the temporary ones
// with nothing to clear them. The files are in place whether or not it works.
func (a *applier) syncDirs(steps []*Step) {
	parents := make(map[string]bool)
	for _, step := range steps {
		if parent, _ := parentOf(step.Path); step.Outcome() != step.Live {
			parents[parent] = true
		}
	}
	var disks sync.Map
	syncOne := func(dir disk.Dir) error {
		info, err := dir.Info()
		if err != nil || len(parents) <= fewFiles || !disk.CanSyncAll {
			return dir.Sync()
		} else if _, synced := disks.LoadOrStore(info.Device, true); synced {
			return nil
		}
		return dir.SyncAll()
	}
	parallel.Each(slices.Collect(maps.Keys(parents)), parallel.Split{Workers: fewFiles}, func(path string) { _ = a.inDir(path, syncOne) })
}

func (a *applier) makeRoot() error {
	if !a.live.Missing || len(a.steps) == 0 {
		return nil
	}
	if err := os.MkdirAll(a.tree.root, defaultDirMode); err != nil {
		return err
	}
	return ignoreModeless(a.inDir("", func(root disk.Dir) error { return root.Chmod(a.RootMode | ownerAll) }))
}

// writeFiles makes new files durable before it renames them, so that power loss
// leaves each path with its old content or its new.
func (a *applier) writeFiles(groups [][]*Step) {
	writing := slices.Concat(groups...)
	if len(writing) <= fewFiles {
		groups = slices.Collect(slices.Chunk(writing, 1))
	}
	parallel.Each(slices.Collect(slices.Chunk(groups, waveDirs)), parallel.Split{Workers: waves}, func(wave [][]*Step) {
		a.writeWave(wave, len(writing) <= fewFiles || !disk.CanSyncAll)
	})
}

// writeWave keeps its directories open throughout, so that it can take its
// temporary files out of one that somebody moves away.
func (a *applier) writeWave(groups [][]*Step, syncEach bool) {
	workers := runtime.GOMAXPROCS(0)
	if syncEach {
		workers = fewFiles // they mostly wait, and syncs that overlap share a journal commit
	}
	var mu sync.Mutex
	var staged []*siblings
	disks := make(map[uint64]disk.Dir)
	parallel.Each(groups, parallel.Split{Workers: workers}, func(steps []*Step) {
		if group := a.enter(steps); group != nil {
			group.take(func(at place, step *Step) error { return a.stage(at, step, syncEach) })
			mu.Lock()
			defer mu.Unlock()
			staged, disks[group.info.Device] = append(staged, group), group.Dir
		}
	})
	var syncErr error
	for _, dir := range disks {
		if !syncEach {
			syncErr = errors.Join(syncErr, dir.SyncAll())
		}
	}

	a.Step("restore.rename")
	parallel.Each(staged, parallel.Split{Workers: max(workers, freeing)}, func(group *siblings) {
		defer group.Close()
		group.take(func(at place, step *Step) error {
			if syncErr != nil {
				return errors.Join(syncErr, at.Remove(at.temp))
			}
			a.Step("restore.file")
			return a.install(at, step)
		})
	})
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
	defer a.meter.Add(1)
	if err := at.Mkdir(at.name); errors.Is(err, fs.ErrExist) {
		return adopt(at)
	} else if err != nil {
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
	return ignoreModeless(dir.Chmod(step.Want.Mode | ownerAll))
}

// errTaken is a name that should be free. Either it has just been taken, or the
// disk reads two spellings as one.
var errTaken = fmt.Errorf("another entry, new or spelled differently, is %w", ErrInTheWay)

// adopt settles for the directory that already answers to a name, unless that
// is .git: disks have more spellings for it than any list knows.
func adopt(at place) error {
	info, err := at.Stat(at.name)
	if git, gitErr := at.Stat(".git"); err == nil && (info.Type != disk.Directory || gitErr == nil && sameInode(info, git)) {
		return errTaken
	}
	return err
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
