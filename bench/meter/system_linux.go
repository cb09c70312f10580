package meter

import (
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// SyncDisks writes out all that any program has written.
func SyncDisks() { syscall.Sync() }

// Evict drops a synced file's content from the page cache.
func Evict(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}

func peakRSS(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // int32 on some platforms
}

// allocated is a file's size on disk, which for Badger is far below its length.
func allocated(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }

// TouchedSince goes by ctime, which no program can set back.
func TouchedSince(info fs.FileInfo, t time.Time) bool {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix()).After(t)
}
