package meter

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// ProcField returns the value of a "name: value" line in a file under /proc,
// or "" if there is none.
func ProcField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// ProcBytes is ProcField for a size, or 0.
func ProcBytes(path, name string) int64 {
	kB, _ := strconv.ParseInt(strings.TrimSuffix(ProcField(path, name), " kB"), 10, 64)
	return kB << 10
}

// CPUTime is how long the threads of a running process have been on a CPU.
func CPUTime(pid int) (total time.Duration, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		return 0, fmt.Errorf("process %d has no scheduler statistics in /proc", pid)
	}
	for _, path := range threads {
		var running time.Duration
		text, err := os.ReadFile(path)
		if err == nil {
			_, err = fmt.Sscan(string(text), &running)
		}
		if err != nil {
			return 0, err
		}
		total += running
	}
	return total, nil
}

// DiskUsage is the space allocated to everything in dir.
func DiskUsage(dir string) (total int64, err error) {
	err = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			total += allocated(info)
		} else if path != dir && errors.Is(err, fs.ErrNotExist) {
			return nil // a daemon's file, gone since the listing
		}
		return err
	})
	return total, err
}
