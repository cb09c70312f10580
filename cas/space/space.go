// Package space measures disk space: what a directory takes ([Used]) and what
// its disk has left ([Free]).
package space

import (
	"io/fs"
	"path/filepath"
	"time"
)

// Room is what a disk has left for this user.
type Room struct {
	Bytes, Inodes int64
}

// Used returns the bytes that dir takes on disk, and when a file in it was
// last written. Files that vanish meanwhile are left out.
func Used(dir string) (bytes int64, written time.Time) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			bytes += allocated(info)
			if info.ModTime().After(written) {
				written = info.ModTime()
			}
		}
		return nil
	})
	return bytes, written
}
