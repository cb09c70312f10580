package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// CanSyncAll says whether [Dir.SyncAll] works.
const CanSyncAll = false

// SyncAll returns [errors.ErrUnsupported].
func (Dir) SyncAll() error { return errors.ErrUnsupported }

// Exchange swaps two entries in one step, or returns [errors.ErrUnsupported].
func (d Dir) Exchange(a, b string) error {
	// Some file systems take the flag for a plain rename.
	var stat unix.Statfs_t
	if unix.Fstatfs(d.fd, &stat) != nil || unix.ByteSliceToString(stat.Fstypename[:]) != "apfs" {
		return errors.ErrUnsupported
	}
	return unix.RenameatxNp(d.fd, a, d.fd, b, unix.RENAME_SWAP)
}

// RenameNew moves an entry to a name that must be free.
func (d Dir) RenameNew(from, to string) error {
	if err := unix.RenameatxNp(d.fd, from, d.fd, to, unix.RENAME_EXCL); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return d.renameIfFree(from, to)
}

// Identity identifies the directory.
func (d Dir) Identity() (Identity, error) {
	var stat unix.Stat_t
	err := unix.Fstat(d.fd, &stat)
	return Identity{Inode: stat.Ino, Birth: stat.Btim.Nano()}, err
}

// IsLocal reports whether the directory's disk is stamped with this machine's clock.
func (d Dir) IsLocal() bool {
	var stat unix.Statfs_t
	return unix.Fstatfs(d.fd, &stat) == nil && stat.Flags&unix.MNT_LOCAL != 0
}
