// Package durable writes files so that a crash or power loss leaves either the
// old content or the new. Start at [Replace].
package durable

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// TempPattern matches what a killed [Replace] leaves beside its file.
const TempPattern = ".tmp-*"

// Replace sets the content of the file at path, which only its owner can read.
func Replace(path string, content []byte) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, TempPattern)
	if err != nil {
		return err
	}
	if err = fill(temp, content); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return SyncDir(dir)
}

// Create writes a new file that only its owner can read. Its name is durable
// only after [SyncDir].
func Create(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return fill(file, content)
}

func fill(file *os.File, content []byte) error {
	_, err := file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// MkdirAll makes a private directory and its parents.
func MkdirAll(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return SyncDir(parent)
}

// SyncFile makes a file's content durable, whoever wrote it.
func SyncFile(path string) error { return sync(path, os.O_WRONLY) }

// SyncDir makes a directory's list of names durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // directories cannot be flushed there
	}
	return sync(dir, os.O_RDONLY)
}

func sync(path string, flag int) error {
	handle, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(handle.Sync(), handle.Close())
}
