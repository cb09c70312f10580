package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// An editor may save a file at any moment, and a look before a rename proves
// nothing about the moment after. So a live file is first moved to a temporary
// name, where no save can reach it, and deleted only if it is still the one
// that was saved to the store. Otherwise it goes back.

// stage writes a step's content to a temporary file beside its path.
func (a *applier) stage(at place, step *Step, sync bool) error {
	name := a.tempName()
	file, err := at.Create(name)
	if err != nil {
		return err
	}
	if step.Content != nil {
		_, err = file.Write(step.Content)
	} else {
		err = a.blobs.Copy(file, step.Want.ID)
	}
	// Ownership is kept where we are allowed to, and set before the mode,
	// since it clears the setuid bit.
	if step.Live.Kind == objects.File {
		_ = file.Chown(step.saved.info.Owner)
	} else if os.Geteuid() == 0 {
		_ = file.Chown(at.info.Owner)
	}
	if err == nil {
		err = ignoreModeless(file.Chmod(step.Want.Mode))
	}
	if err == nil && sync {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, at.Remove(name))
	}
	step.temp, step.Content = name, nil
	return nil
}

// install moves the staged file into place.
func (a *applier) install(at place, step *Step) error {
	defer a.meter.Add(1)
	var err error
	switch {
	case step.Live.Kind != objects.File:
		if err = at.RenameNew(step.temp, at.name); errors.Is(err, fs.ErrExist) {
			err = ErrChanged
		}
	case !step.untouched(at.Dir, at.name):
		err = ErrChanged
	default:
		a.Step("restore.swap")
		return swap(at, step)
	}
	if err != nil {
		return errors.Join(err, at.Remove(step.temp))
	}
	return nil
}

func swap(at place, step *Step) error {
	ours, err := at.Stat(step.temp)
	if err == nil {
		err = at.Exchange(step.temp, at.name)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		// The last look is all there is.
		if err = ErrChanged; step.isSaved(at.Dir, at.name) {
			err = at.Rename(step.temp, at.name)
		}
		if err == nil {
			return nil
		}
	}
	if err != nil {
		return errors.Join(err, at.Remove(step.temp))
	}
	if step.isSaved(at.Dir, step.temp) {
		_ = at.Remove(step.temp) // the restore has happened either way
		return nil
	}
	if at.Exchange(step.temp, at.name) == nil {
		if back, err := at.Stat(step.temp); err == nil && sameFile(back, ours) {
			return errors.Join(ErrChanged, at.Remove(step.temp))
		}
	}
	return rescue(at, step.temp)
}

func (a *applier) removeFile(at place, step *Step) error {
	defer a.meter.Add(1)
	if !step.untouched(at.Dir, at.name) {
		return ErrChanged
	}
	a.Step("restore.unlink")
	temp := a.tempName()
	if err := at.RenameNew(at.name, temp); err != nil {
		// A full disk may have no room even for a name.
		if step.isSaved(at.Dir, at.name) {
			err = at.Remove(at.name)
		}
		step.cleared = err == nil
		return err
	}
	if step.isSaved(at.Dir, temp) {
		step.cleared = true
		return at.Remove(temp)
	}
	if at.RenameNew(temp, at.name) == nil {
		return ErrChanged
	}
	return rescue(at, temp)
}

// rescue keeps somebody's save that cannot go back under its own name.
func rescue(at place, temp string) error {
	kept := strings.TrimSuffix(temp, tempSuffix) + ".kept"
	if at.RenameNew(temp, kept) != nil {
		kept = temp
	}
	return fmt.Errorf("%w; another version is in %q", ErrChanged, objects.Join(at.path, kept))
}

func chmodFile(dir disk.Dir, name string, step *Step) error {
	file, err := dir.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Info(); err != nil || info != step.saved.info {
		return ErrChanged
	}
	return file.Chmod(step.Want.Mode)
}

// untouched reports whether a stat finds the live file as it was saved.
func (s *Step) untouched(dir disk.Dir, name string) bool {
	info, err := dir.Stat(name)
	return err == nil && info == s.saved.info
}

// isSaved reports whether the file, perhaps renamed since, has the saved content.
func (s *Step) isSaved(dir disk.Dir, name string) bool {
	info, err := dir.Stat(name)
	if err != nil || !sameFile(info, s.saved.info) {
		return false
	}
	if s.saved.vouching != (disk.Stamp{}) {
		return true
	}
	file, err := reader{ctx: context.Background(), sink: HashOnly{}, maxSize: s.Live.Size}.read(dir, name, cas.ID{})
	return err == nil && file.Node == s.Live
}

// sameFile leaves out ctime, which a rename moves.
func sameFile(a, b disk.Info) bool {
	a.Ctime = b.Ctime
	return a == b
}
