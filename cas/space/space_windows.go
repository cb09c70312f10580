package space

import (
	"io/fs"
	"math"

	"golang.org/x/sys/windows"
)

// Free returns the room left on the disk that holds dir.
func Free(dir string) (Room, error) {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	if err != nil {
		return Room{}, &fs.PathError{Op: "GetDiskFreeSpaceEx", Path: dir, Err: err}
	}
	return Room{Bytes: int64(free), Inodes: math.MaxInt64}, nil
}

func allocated(info fs.FileInfo) int64 { return info.Size() }
