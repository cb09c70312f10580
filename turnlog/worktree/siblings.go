package worktree

import (
	"fmt"

	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// siblings are steps in one directory, which is open and writable.
type siblings struct {
	disk.Dir
	path  string
	info  disk.Info
	turn  int
	steps []*Step
}

// place is one step's name in its directory, and its temporary name there.
type place struct {
	*siblings
	name, temp string
}

// enter fails the steps and returns nil if their directory is out of reach.
func (a *applier) enter(steps []*Step) *siblings {
	group := &siblings{turn: a.Turn, steps: steps}
	group.path, _ = parentOf(steps[0].Path)
	var err error
	if group.Dir, err = a.open(group.path); err == nil {
		if group.info, err = a.unlock(group.Dir, group.path); err == nil {
			return group
		}
		group.Close()
	}
	failAll(steps, err)
	return nil
}

// take takes one part of each step that has not failed.
func (s *siblings) take(part func(place, *Step) error) {
	for _, step := range s.steps {
		if _, name := parentOf(step.Path); step.Err == nil {
			step.Err = part(place{s, name, tempName(s.turn, name)}, step)
		}
	}
}

// each takes one part of every step.
func (a *applier) each(workers int, groups [][]*Step, part func(place, *Step) error) {
	parallel.Each(groups, parallel.Split{Workers: workers}, func(steps []*Step) {
		if group := a.enter(steps); group != nil {
			defer group.Close()
			group.take(part)
		}
	})
}

// stillAt fails if the open directory has been moved, perhaps out of the workspace.
func (a *applier) stillAt(at place) error {
	return a.inDir(at.path, func(dir disk.Dir) error {
		info, err := dir.Info()
		if err == nil && !sameInode(info, at.info) {
			return fmt.Errorf("directory %q: %w", at.path, ErrChanged)
		}
		return err
	})
}

func (a *applier) open(path string) (disk.Dir, error) {
	for dir := path; len(a.barred) > 0 && dir != ""; dir, _ = objects.Split(dir) {
		if err := a.barred[dir]; err != nil {
			return disk.Dir{}, err
		}
	}
	dir, err := a.tree.openDir(path)
	if disk.IsSwapped(err) || disk.IsGone(err) {
		err = ErrChanged
	}
	if err != nil {
		err = fmt.Errorf("directory %q: %w", path, err)
	}
	return dir, err
}

func (a *applier) inDir(path string, use func(disk.Dir) error) error {
	dir, err := a.open(path)
	if err != nil {
		return err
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

func anyStep(*Step) bool { return true }

// byParent returns the sound steps that match, in small groups of siblings.
func byParent(steps []*Step, match func(*Step) bool) [][]*Step {
	var groups [][]*Step
	filling := make(map[string]int)
	for _, step := range steps {
		if step.Err != nil || !match(step) {
			continue
		}
		parent, _ := parentOf(step.Path)
		i, found := filling[parent]
		if !found || len(groups[i]) == batchFiles {
			i, filling[parent] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], step)
	}
	return groups
}

func failAll(steps []*Step, err error) {
	for _, step := range steps {
		step.Err = err
	}
}
