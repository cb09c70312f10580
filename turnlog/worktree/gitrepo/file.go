package gitrepo

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	maxSettingsSize = 100 << 20 // git's own limit for an ignore file
	maxPointerSize  = 64 << 10  // a file that holds one path or ref
)

var (
	errNotRegular = errors.New("not a regular file")
	errTooLarge   = errors.New("file is too large")
)

// openRegular opens a regular file. It does not wait for the writer of a FIFO.
func openRegular(path string) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "open", Path: path, Err: errNotRegular}
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// readFile reads a regular file of at most limit bytes.
func readFile(path string, limit int64) ([]byte, error) {
	f, info, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errTooLarge}
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return data, nil
}

// readSettings reads a config or ignore file that need not exist. The null
// device is the usual way to switch one off.
func readSettings(path string) ([]byte, error) {
	if path == "" || path == os.DevNull {
		return nil, nil
	}
	text, err := readFile(path, maxSettingsSize)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return text, err
}

// reachable returns the path of one of the user's own files, or "" if it cannot
// even be looked up. After su, $HOME may be closed to this user; nothing then
// says that the file exists, and git too goes on without it.
func reachable(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}

// resolve makes a path from one of git's files absolute; "" stays "". It does
// not clean the result, since ".." after a symlink is the kernel's to resolve.
func resolve(base, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return base + string(filepath.Separator) + path
}
