//go:build !linux

package main

import (
	"io/fs"
	"os"
	"time"
)

// Elsewhere the harness reports times and apparent sizes but no memory, and
// checks a restore by reading every file.

func syncDisks()                               {}
func peakRSS(*os.ProcessState) int64           { return 0 }
func allocated(info fs.FileInfo) int64         { return info.Size() }
func touchedSince(fs.FileInfo, time.Time) bool { return true }
