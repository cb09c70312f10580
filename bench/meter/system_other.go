//go:build !linux

package meter

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// Elsewhere the harness reports times and apparent sizes but no memory, and
// checks a restore by reading every file.

// SyncDisks does nothing here.
func SyncDisks() {}

// Evict is not possible here.
func Evict(string) error { return errors.ErrUnsupported }

// TouchedSince takes every file for touched.
func TouchedSince(fs.FileInfo, time.Time) bool { return true }

func peakRSS(*os.ProcessState) int64   { return 0 }
func allocated(info fs.FileInfo) int64 { return info.Size() }
