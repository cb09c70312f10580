package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/undo-engine/undo/bench/meter"
)

// A workingCopy is one tool's copy of a tree.
type workingCopy struct {
	root   string
	tree   *tree
	copied time.Time  // a file not touched since then is as in the tree
	random *rand.Rand // seeded alike for all tools, so that they get the same edits
}

// pick chooses n different editable files.
func (w *workingCopy) pick(n int) ([]string, error) {
	if n > len(w.tree.editable) {
		return nil, fmt.Errorf("the job edits %d source files, and the tree has %d", n, len(w.tree.editable))
	}
	var paths []string
	for taken := map[int]bool{}; len(paths) < n; {
		if i := w.random.IntN(len(w.tree.editable)); !taken[i] {
			taken[i], paths = true, append(paths, w.tree.editable[i])
		}
	}
	return paths, nil
}

// edit inserts a line into each of n files and returns their paths.
func (w *workingCopy) edit(n int) ([]string, error) {
	paths, err := w.pick(n)
	if err != nil {
		return nil, err
	}
	return paths, w.insertLines(paths)
}

func (w *workingCopy) insertLines(paths []string) error {
	for _, name := range paths {
		name = filepath.Join(w.root, name)
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		at := bytes.LastIndexByte(text[:w.random.IntN(len(text)+1)], '\n') + 1
		line := fmt.Appendf(nil, "// edit %x\n", w.random.Uint64())
		if err := os.WriteFile(name, slices.Insert(text, at, line...), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// wreck edits n files and then deletes half of them.
func (w *workingCopy) wreck(n int) ([]string, error) {
	paths, err := w.edit(n)
	for _, name := range paths[:len(paths)/2] {
		err = errors.Join(err, os.Remove(filepath.Join(w.root, name)))
	}
	return paths, err
}

// A state is everything that a restore must bring back, by path.
type state map[string]fileState

type fileState struct {
	mode    fs.FileMode
	content [sha256.Size]byte // zero for a directory, and for a file as in the tree
}

// state walks the whole workspace. It reads each file that anything has touched
// since the copy was made.
func (w *workingCopy) state() (state, error) {
	s := make(state, len(w.tree.entries))
	return s, filepath.Walk(w.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		name, file := path[len(w.root):], fileState{mode: info.Mode()}
		switch {
		case info.Name() == ".jj":
			return fs.SkipDir
		case info.Mode().Type() == fs.ModeSymlink:
			var target string
			target, err = os.Readlink(path)
			file.content = sha256.Sum256([]byte(target))
		case info.Mode().IsRegular() && meter.TouchedSince(info, w.copied):
			var content []byte
			content, err = os.ReadFile(path)
			if original, err := os.ReadFile(w.tree.dir + name); err != nil || !bytes.Equal(content, original) {
				file.content = sha256.Sum256(content)
			}
		}
		s[name] = file
		return err
	})
}

// verify fails unless the workspace is exactly in the state want.
func (w *workingCopy) verify(want state) error {
	got, err := w.state()
	if err != nil {
		return err
	}
	for name, file := range got {
		if wanted, ok := want[name]; !ok || file != wanted {
			return fmt.Errorf("wrong restore: %q is extra, or differs in content or mode", name)
		}
	}
	for name := range want {
		if _, ok := got[name]; !ok {
			return fmt.Errorf("wrong restore: %q is missing", name)
		}
	}
	return nil
}

// setCache drops the files from the page cache if cold. Otherwise it brings them
// back, since some systems drop whatever has lain unused for a minute.
func (w *workingCopy) setCache(cold bool) error {
	if cold {
		meter.SyncDisks()
	}
	return filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		} else if cold {
			return meter.Evict(path)
		}
		_, err = os.ReadFile(path)
		return err
	})
}
