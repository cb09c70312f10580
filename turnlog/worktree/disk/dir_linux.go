package disk

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

// CanSyncAll says whether [Dir.SyncAll] works.
const CanSyncAll = true

// SyncAll makes everything on the directory's disk durable.
func (d Dir) SyncAll() error { return unix.Syncfs(d.fd) }

// Exchange swaps two entries in one step, or returns [errors.ErrUnsupported].
func (d Dir) Exchange(a, b string) error { return d.renameWith(a, b, unix.RENAME_EXCHANGE) }

// RenameNew moves an entry to a name that must be free.
func (d Dir) RenameNew(from, to string) error {
	if err := d.renameWith(from, to, unix.RENAME_NOREPLACE); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return d.renameIfFree(from, to)
}

func (d Dir) renameWith(from, to string, flags uint) error {
	err := unix.Renameat2(d.fd, from, d.fd, to, flags)
	if errors.Is(err, unix.EINVAL) {
		return errors.ErrUnsupported
	}
	return err
}

// Identity identifies the directory.
func (d Dir) Identity() (Identity, error) {
	var stat unix.Statx_t
	if unix.Statx(d.fd, "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		info, err := d.Info()
		return Identity{Inode: info.Inode}, err
	}
	return Identity{Inode: stat.Ino, Birth: stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)}, nil
}

const zfsMagic = 0x2fc12fc1

// IsLocal reports whether only this kernel changes the directory's disk, and
// stamps it with this machine's clock.
func (d Dir) IsLocal() bool {
	var stat unix.Statfs_t
	if unix.Fstatfs(d.fd, &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}

// Path returns a short path that leads to the directory while it is open.
func (d Dir) Path() string { return "/proc/self/fd/" + strconv.Itoa(d.fd) }
