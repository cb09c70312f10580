package worktree

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"
)

// TooLargeError is a scan that gave up at the policy's limits.
type TooLargeError struct {
	// Largest describes the largest top-level folders, as far as they were seen.
	Largest string
}

func (e *TooLargeError) Error() string { return "the workspace is too large; " + e.Largest }

var errTooLarge = errors.New("too large")

type size struct{ files, bytes atomic.Int64 }

// folder is the size of a top-level directory so far.
type folder struct {
	name string
	size
}

func (s *scan) newFolder(name string) *folder {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders = append(s.folders, &folder{name: name})
	return s.folders[len(s.folders)-1]
}

// grow counts files, and ends the walk at a limit.
func (s *scan) grow(f *folder, files int, bytes int64) error {
	s.Meter.Add(files)
	f.files.Add(int64(files))
	f.bytes.Add(bytes)
	if s.size.files.Add(int64(files)) > int64(s.Policy.MaxFiles) || s.size.bytes.Add(bytes) > s.Policy.MaxBytes {
		return errTooLarge
	}
	return nil
}

func (s *scan) largest() string {
	share := func(f *folder) float64 {
		return max(float64(f.files.Load())/float64(s.Policy.MaxFiles), float64(f.bytes.Load())/float64(s.Policy.MaxBytes))
	}
	slices.SortFunc(s.folders, func(a, b *folder) int { return cmp.Or(cmp.Compare(share(b), share(a)), cmp.Compare(a.name, b.name)) })
	var parts []string
	for _, f := range s.folders[:min(len(s.folders), 5)] {
		if f.files.Load() > 0 {
			parts = append(parts, fmt.Sprintf("%q (%s files, %s)", f.name+"/", humanize.Comma(f.files.Load()), humanize.IBytes(uint64(f.bytes.Load()))))
		}
	}
	if len(parts) == 0 {
		return "no folder in it stands out"
	}
	return "the largest folders seen are " + strings.Join(parts, ", ")
}
