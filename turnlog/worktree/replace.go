package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// An editor may save a file at any moment, and a look before a rename proves
// nothing about the moment after. So a live file is first moved to a temporary
// name, where no save can reach it, and deleted only if it is still the one
// that was saved to the store. Otherwise it goes back.

const (
	tempSuffix = ".tmp"
	keptSuffix = ".kept"
)

// tempName can be worked out again after a crash.
func tempName(turn int, name string) string {
	return fmt.Sprintf(".undo-%d-%.16s%s", turn, cas.Sum([]byte(name)), tempSuffix)
}

// stage writes a step's content to a temporary file beside its path.
func (a *applier) stage(at place, step *Step, sync bool) error {
	file, err := at.Create(at.temp)
	if err != nil {
		return err
	}
	if step.Content != nil {
		_, err = file.Write(step.Content)
	} else {
		err = a.blobs.Copy(&holeWriter{file: file, size: step.Want.Size}, step.Want.ID)
	}
	if err == nil {
		setOwner(file, at, step) // first, since it clears the setuid bit
		err = ignoreModeless(file.Chmod(step.Want.Mode))
	}
	if err == nil && sync {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, at.Remove(at.temp))
	}
	step.Content = nil
	return nil
}

// setOwner keeps the live file's owner and group as far as we are allowed to.
// A program that cannot keep its owner must not run as the new one.
func setOwner(file disk.File, at place, step *Step) {
	switch owner := step.saved.info.Owner; {
	case step.Live.Kind != objects.File && os.Geteuid() == 0:
		_ = file.Chown(at.info.Owner)
	case step.Live.Kind == objects.File && file.Chown(owner) != nil:
		_ = file.Chown(disk.Owner{UID: -1, GID: owner.GID})
		step.Want.Mode &^= setID
	}
}

// install moves the staged file into place.
func (a *applier) install(at place, step *Step) error {
	defer a.meter.Add(1)
	err := a.stillAt(at)
	switch {
	case err != nil:
	case step.Live.Kind != objects.File:
		err = a.create(at)
	case !step.untouched(at.Dir, at.name):
		err = ErrChanged
	default:
		a.Step("restore.swap")
		return a.swap(at, step)
	}
	if err != nil {
		return errors.Join(err, at.Remove(at.temp))
	}
	return nil
}

// create takes a free name. Some disks can only look and then rename, and two
// of our own names may be one to them, so a directory's workers take turns.
func (a *applier) create(at place) error {
	turns := &a.creating[at.info.Inode%uint64(len(a.creating))]
	turns.Lock()
	defer turns.Unlock()
	if err := at.RenameNew(at.temp, at.name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return errTaken
}

func (a *applier) swap(at place, step *Step) error {
	ours, err := at.Stat(at.temp)
	if err == nil {
		err = at.Exchange(at.temp, at.name)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		// The last look is all there is.
		if err = ErrChanged; step.isSaved(at.Dir, at.name) {
			err = at.Rename(at.temp, at.name)
		}
		if err == nil {
			return nil
		}
	}
	if disk.IsGone(err) {
		err = ErrChanged
	}
	if err != nil {
		return errors.Join(err, at.Remove(at.temp))
	}
	a.Step("restore.displaced")
	if step.isSaved(at.Dir, at.temp) {
		_ = at.Remove(at.temp) // the restore has happened either way
		return nil
	}
	if at.Exchange(at.temp, at.name) == nil {
		if back, err := at.Stat(at.temp); err == nil && sameFile(back, ours) {
			return errors.Join(ErrChanged, at.Remove(at.temp))
		}
	}
	return rescue(at.Dir, at.path, at.temp)
}

func (a *applier) removeFile(at place, step *Step) error {
	defer a.meter.Add(1)
	if err := a.stillAt(at); err != nil {
		return err
	} else if !step.untouched(at.Dir, at.name) {
		return ErrChanged
	}
	a.Step("restore.unlink")
	if at.RenameNew(at.name, at.temp) != nil {
		// A full disk may have no room even for a name.
		if !step.isSaved(at.Dir, at.name) {
			return ErrChanged
		}
		err := at.Remove(at.name)
		step.cleared = err == nil
		return err
	}
	a.Step("restore.displaced")
	if step.isSaved(at.Dir, at.temp) {
		step.cleared = true
		return at.Remove(at.temp)
	}
	if at.RenameNew(at.temp, at.name) == nil {
		return ErrChanged
	}
	return rescue(at.Dir, at.path, at.temp)
}

// rescue keeps somebody's save that cannot go back under its own name.
func rescue(dir disk.Dir, dirPath, temp string) error {
	kept := strings.TrimSuffix(temp, tempSuffix) + keptSuffix
	if dir.RenameNew(temp, kept) != nil {
		kept = temp
	}
	return fmt.Errorf("%w; another version is in %q", ErrChanged, path.Join(dirPath, kept))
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
	if s.saved.vouching != 0 {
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

func sameInode(a, b disk.Info) bool { return a.Inode == b.Inode && a.Device == b.Device }
