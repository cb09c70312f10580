// Package gitrepo reads what git keeps about a work tree: its ignore settings,
// the paths that it tracks and the commit that it is on. It never writes and
// needs no git binary.
//
// Start at [Reader.Read].
package gitrepo

import (
	"fmt"
	"path/filepath"
	"sync"
)

// A Repo describes a work tree at the moment it was read.
type Repo struct {
	// Excludes holds the user's global ignore file, then info/exclude: rising
	// precedence. Missing and empty files are left out.
	Excludes [][]byte
	// FoldCase is core.ignoreCase.
	FoldCase bool

	tracked pathSet
}

// Tracks reports whether path, slash-separated and relative to the root, is in
// the index or is a directory with index entries below it. A sparse index
// lists the directories outside its cone, but not their contents.
func (r *Repo) Tracks(path string) bool {
	if r.FoldCase {
		return r.tracked.coversFolded([]byte(path), 0)
	}
	return r.tracked.covers(path)
}

// TrackedSum is a fingerprint of the set of tracked paths, and of nothing else
// in the index. It is 0 if there are none.
func (r *Repo) TrackedSum() uint64 { return r.tracked.sum }

// A Reader remembers parsed indexes between scans. The zero value is ready for
// use, and it is safe for concurrent use.
type Reader struct {
	indexes sync.Map // work tree root → *cachedIndex
}

// Read describes the work tree at the absolute path root. If root has no usable
// .git, only the user's own settings apply. userHome may be "".
//
// An ignore or config file that exists but cannot be read is an error, since
// going on without it would expose what it protects. A missing, damaged or
// unknown index just tracks nothing.
func (r *Reader) Read(root, userHome string) (*Repo, error) {
	dirs, err := locate(root)
	if err != nil {
		return nil, fmt.Errorf("read git repository: %w", err)
	}
	config, err := loadConfig(dirs, userHome)
	if err != nil {
		return nil, fmt.Errorf("read git config: %w", err)
	}

	repo := &Repo{FoldCase: config.ignoreCase}
	excludes := []string{resolve(root, config.excludesFile)}
	if dirs.found() {
		excludes = append(excludes, filepath.Join(dirs.common, "info", "exclude"))
		repo.tracked = r.tracked(root, dirs.private, config.hashSize)
	}
	for _, path := range excludes {
		text, err := readSettings(path)
		if err != nil {
			return nil, fmt.Errorf("read git ignore rules: %w", err)
		}
		if len(text) > 0 {
			repo.Excludes = append(repo.Excludes, text)
		}
	}
	return repo, nil
}
