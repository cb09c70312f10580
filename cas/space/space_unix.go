//go:build unix

package space

import (
	"io/fs"
	"math"
	"syscall"
)

// Free returns the room left on the disk that holds dir.
func Free(dir string) (Room, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return Room{}, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	room := Room{Bytes: int64(stat.Bavail * uint64(stat.Bsize)), Inodes: int64(stat.Ffree)}
	// A total of zero means that the file system keeps no such count.
	if stat.Blocks == 0 {
		room.Bytes = math.MaxInt64
	}
	if stat.Files == 0 || room.Inodes < 0 {
		room.Inodes = math.MaxInt64
	}
	return room, nil
}

// allocated counts blocks, since Badger's open files are large and sparse.
func allocated(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
