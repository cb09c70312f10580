//go:build unix

package disk

import (
	"errors"
	"io"
	"sync"

	"golang.org/x/sys/unix"
)

// Dir is an open directory.
type Dir struct{ fd int }

// File is an open file. It is a bare descriptor, since an os.File costs a
// scan two more system calls.
type File struct{ fd int }

// Retry repeats a call that a signal has interrupted, as happens on network disks.
func Retry[T any](call func() (T, error)) (T, error) {
	for {
		if result, err := call(); !errors.Is(err, unix.EINTR) {
			return result, err
		}
	}
}

func open(dir int, name string, flags int) (int, error) {
	return Retry(func() (int, error) {
		return unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	})
}

// OpenRoot opens the directory at an absolute path, which must not be a link.
func OpenRoot(path string) (Dir, error) { return Dir{unix.AT_FDCWD}.OpenDir(path) }

// OpenDir opens a subdirectory.
func (d Dir) OpenDir(name string) (Dir, error) {
	fd, err := open(d.fd, name, unix.O_RDONLY|unix.O_DIRECTORY)
	return Dir{fd}, err
}

// Sync makes the directory's names durable.
func (d Dir) Sync() error { return unix.Fsync(d.fd) }

// Close releases the directory.
func (d Dir) Close() { _ = unix.Close(d.fd) }

var listBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Names lists the directory, in no order. It works once on each open Dir.
func (d Dir) Names() ([]string, error) {
	buffer := listBuffers.Get().(*[32 << 10]byte)
	defer listBuffers.Put(buffer)
	var names []string
	for {
		n, err := Retry(func() (int, error) { return unix.ReadDirent(d.fd, buffer[:]) })
		if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// Stat describes an entry.
func (d Dir) Stat(name string) (Info, error) {
	var stat unix.Stat_t
	for {
		if err := unix.Fstatat(d.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); !errors.Is(err, unix.EINTR) {
			return describe(&stat), err
		}
	}
}

// Info describes the directory itself.
func (d Dir) Info() (Info, error) { return File(d).Info() }

//nolint:unconvert // the fields' types differ between systems
func describe(stat *unix.Stat_t) Info {
	info := Info{
		Stamp: Stamp{Mtime: stat.Mtim.Nano(), Ctime: stat.Ctim.Nano(), Inode: stat.Ino},
		Size:  stat.Size, Device: uint64(stat.Dev), Owner: Owner{int(stat.Uid), int(stat.Gid)},
		Mode: uint16(stat.Mode & 0o7777), Type: Other,
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		info.Type, info.Linked = Regular, stat.Nlink > 1
	case unix.S_IFDIR:
		info.Type = Directory
	case unix.S_IFLNK:
		info.Type = Link
	}
	return info
}

// Readlink returns a symlink's target.
func (d Dir) Readlink(name string) (string, error) {
	var target [4096]byte
	n, err := unix.Readlinkat(d.fd, name, target[:])
	return string(target[:max(n, 0)]), err
}

// Open opens a file for reading. It does not wait for a FIFO's writer.
func (d Dir) Open(name string) (File, error) {
	fd, err := open(d.fd, name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	return File{fd}, err
}

// Create makes a new file that only its owner can read.
func (d Dir) Create(name string) (File, error) {
	fd, err := open(d.fd, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	return File{fd}, err
}

// Mkdir makes a directory that only its owner can enter.
func (d Dir) Mkdir(name string) error { return unix.Mkdirat(d.fd, name, 0o700) }

// Remove deletes an entry that is not a directory.
func (d Dir) Remove(name string) error { return unix.Unlinkat(d.fd, name, 0) }

// RemoveDir deletes an empty directory.
func (d Dir) RemoveDir(name string) error { return unix.Unlinkat(d.fd, name, unix.AT_REMOVEDIR) }

// Rename moves an entry over another.
func (d Dir) Rename(from, to string) error { return unix.Renameat(d.fd, from, d.fd, to) }

// Chmod sets the directory's own mode.
func (d Dir) Chmod(mode uint16) error { return File(d).Chmod(mode) }

// Chown sets the directory's own owner.
func (d Dir) Chown(owner Owner) error { return File(d).Chown(owner) }

// Info describes the file.
func (f File) Info() (Info, error) {
	var stat unix.Stat_t
	err := unix.Fstat(f.fd, &stat)
	return describe(&stat), err
}

func (f File) Read(buffer []byte) (int, error) {
	n, err := Retry(func() (int, error) { return unix.Read(f.fd, buffer) })
	if n == 0 && len(buffer) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (f File) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		var n int
		n, err = Retry(func() (int, error) { return unix.Write(f.fd, data[written:]) })
		written += max(n, 0)
	}
	return written, err
}

// WriteAt writes at an offset. What is never written reads as zeros.
func (f File) WriteAt(data []byte, offset int64) (written int, err error) {
	for written < len(data) && err == nil {
		var n int
		n, err = Retry(func() (int, error) { return unix.Pwrite(f.fd, data[written:], offset+int64(written)) })
		written += max(n, 0)
	}
	return written, err
}

// Chmod sets the file's mode.
func (f File) Chmod(mode uint16) error { return unix.Fchmod(f.fd, uint32(mode)) }

// Chown sets the file's owner.
func (f File) Chown(owner Owner) error { return unix.Fchown(f.fd, owner.UID, owner.GID) }

// Sync makes the file's content durable.
func (f File) Sync() error { return unix.Fsync(f.fd) }

// Close releases the file.
func (f File) Close() error { return unix.Close(f.fd) }
