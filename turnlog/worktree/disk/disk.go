// Package disk is the file system as a scan and a restore need it: every call
// names one entry of an open [Dir] and follows no symlink, so paths may be of
// any length and a directory swapped for a link leads nowhere. Start at
// [OpenRoot].
package disk

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
)

// Type is what kind of entry a name is.
type Type uint8

// The types of entry.
const (
	Regular Type = iota
	Directory
	Link
	Other
)

// Stamp changes when a file does, unless both fall in one tick of the disk's
// clock. Times are in Unix nanoseconds.
type Stamp struct {
	Mtime, Ctime int64
	Inode        uint64
}

// Info is what a stat tells.
type Info struct {
	Stamp
	Size   int64
	Device uint64
	Owner  Owner
	// Mode is the Unix permission bits.
	Mode uint16
	Type Type
	// Linked is set for a file with several hard links.
	Linked bool
}

// Owner is a user and a group.
type Owner struct{ UID, GID int }

// Identity tells a directory from another that later has its path, even if
// that reuses the inode.
type Identity struct {
	Inode uint64
	Birth int64
}

// Descend opens the directory at a slash-separated path below d. For "" it
// opens d again.
func (d Dir) Descend(path string) (Dir, error) {
	if path == "" {
		return d.OpenDir(".")
	}
	name, rest, deeper := strings.Cut(path, "/")
	next, err := d.OpenDir(name)
	for err == nil && deeper {
		parent := next
		name, rest, deeper = strings.Cut(rest, "/")
		next, err = parent.OpenDir(name)
		parent.Close()
	}
	return next, err
}

// IsGone reports whether err says that nothing is at the path.
func IsGone(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// IsSwapped reports whether err says that another type of entry is there.
func IsSwapped(err error) bool {
	return errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// IsExhausted reports whether err is about this process rather than the path.
func IsExhausted(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}

// renameIfFree is [Dir.RenameNew] where the system cannot make it one step.
func (d Dir) renameIfFree(from, to string) error {
	if _, err := d.Stat(to); err == nil {
		return fs.ErrExist
	} else if !IsGone(err) {
		return err
	}
	return d.Rename(from, to)
}
