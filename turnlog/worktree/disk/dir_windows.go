package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Dir is a directory. Windows has no calls relative to a handle, so it is a
// path that was a real directory when it was opened.
type Dir struct{ path string }

// File is an open file.
type File struct{ *os.File }

// CanSyncAll says whether [Dir.SyncAll] works.
const CanSyncAll = false

func (d Dir) join(name string) string { return filepath.Join(d.path, name) }

// OpenRoot opens the directory at an absolute path, which must not be a link.
func OpenRoot(path string) (Dir, error) { return Dir{filepath.FromSlash(path)}.OpenDir(".") }

// OpenDir opens a subdirectory.
func (d Dir) OpenDir(name string) (Dir, error) {
	info, err := d.Stat(name)
	if err == nil && info.Type != Directory {
		err = syscall.ELOOP
	}
	return Dir{d.join(name)}, err
}

// Close releases the directory.
func (Dir) Close() {}

// Names lists the directory, in no order.
func (d Dir) Names() ([]string, error) {
	dir, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}

// handle opens an entry itself, link or not, without keeping others from it.
func (d Dir) handle(name string, access uint32) (File, error) {
	path := d.join(name)
	long := `\\?\` + path
	if share, remote := strings.CutPrefix(path, `\\`); remote {
		long = `\\?\UNC\` + share
	}
	wide, err := windows.UTF16PtrFromString(long)
	if err != nil {
		return File{}, err
	}
	handle, err := windows.CreateFile(wide, access, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE,
		nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return File{}, err
	}
	return File{os.NewFile(uintptr(handle), path)}, nil
}

// Stat describes an entry.
func (d Dir) Stat(name string) (Info, error) {
	file, err := d.handle(name, windows.FILE_READ_ATTRIBUTES)
	if err != nil {
		return Info{}, err
	}
	defer file.Close()
	return file.Info()
}

// Info describes the directory itself.
func (d Dir) Info() (Info, error) { return d.Stat(".") }

// Identity identifies the directory.
func (d Dir) Identity() (Identity, error) {
	info, err := d.Info()
	return Identity{Inode: info.Inode}, err
}

// IsLocal reports whether the directory's disk is stamped with this machine's clock.
func (d Dir) IsLocal() bool {
	volume, err := windows.UTF16PtrFromString(filepath.VolumeName(d.path) + `\`)
	return err == nil && windows.GetDriveType(volume) == windows.DRIVE_FIXED
}

// Readlink returns a symlink's target.
func (d Dir) Readlink(name string) (string, error) { return os.Readlink(d.join(name)) }

// Open opens a file for reading.
func (d Dir) Open(name string) (File, error) { return d.handle(name, windows.GENERIC_READ) }

// Create makes a new file.
func (d Dir) Create(name string) (File, error) {
	file, err := os.OpenFile(d.join(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return File{file}, err
}

// Mkdir makes a directory.
func (d Dir) Mkdir(name string) error { return os.Mkdir(d.join(name), 0o700) }

// Remove deletes an entry that is not a directory.
func (d Dir) Remove(name string) error { return os.Remove(d.join(name)) }

// RemoveDir deletes an empty directory.
func (d Dir) RemoveDir(name string) error { return syscall.Rmdir(d.join(name)) }

// Rename moves an entry over another.
func (d Dir) Rename(from, to string) error { return os.Rename(d.join(from), d.join(to)) }

// RenameNew moves an entry to a name that must be free.
func (d Dir) RenameNew(from, to string) error { return d.renameIfFree(from, to) }

// Exchange returns [errors.ErrUnsupported].
func (Dir) Exchange(string, string) error { return errors.ErrUnsupported }

// Sync does nothing, since directories cannot be flushed here.
func (Dir) Sync() error { return nil }

// SyncAll returns [errors.ErrUnsupported].
func (Dir) SyncAll() error { return errors.ErrUnsupported }

// Chmod does nothing: a directory has no mode here.
func (Dir) Chmod(uint16) error { return nil }

// Chown does nothing: a new entry inherits its access list.
func (Dir) Chown(Owner) error { return nil }

// basicInfo is FILE_BASIC_INFO, whose ChangeTime is the counterpart of ctime.
type basicInfo struct {
	Created, Accessed, Written, Changed windows.Filetime
	Attributes, _                       uint32
}

// Info describes the file.
func (f File) Info() (Info, error) {
	var ids windows.ByHandleFileInformation
	var basic basicInfo
	handle := windows.Handle(f.Fd())
	stat, err := f.Stat()
	err = errors.Join(err, windows.GetFileInformationByHandle(handle, &ids),
		windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))))
	if err != nil {
		return Info{}, err
	}
	info := Info{
		Stamp: Stamp{basic.Written.Nanoseconds(), basic.Changed.Nanoseconds(), uint64(ids.FileIndexHigh)<<32 | uint64(ids.FileIndexLow)},
		Size:  stat.Size(), Device: uint64(ids.VolumeSerialNumber), Mode: uint16(stat.Mode().Perm()), Type: Other,
	}
	switch stat.Mode().Type() {
	case 0:
		info.Type, info.Linked = Regular, ids.NumberOfLinks > 1
	case fs.ModeDir:
		info.Type, info.Mode = Directory, 0o777
	case fs.ModeSymlink:
		info.Type = Link
	}
	return info, nil
}

// Chmod sets or clears the read-only attribute.
func (f File) Chmod(mode uint16) error { return os.Chmod(f.Name(), fs.FileMode(mode).Perm()) }

// Chown does nothing: a new file inherits its access list.
func (File) Chown(Owner) error { return nil }
