//go:build linux

package faults

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// tree is a workspace as a plain walk finds it, by relative path.
type tree map[string]node

type node struct {
	mode    fs.FileMode
	content string
}

func (s *site) walk() tree {
	s.Helper()
	found := make(tree)
	must(s.T, filepath.Walk(s.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == s.root {
			return err
		}
		var content []byte
		if !info.IsDir() {
			content, err = os.ReadFile(path)
		}
		found[strings.TrimPrefix(path, s.root+"/")] = node{info.Mode(), string(content)}
		return err
	}))
	return found
}

// differences lists the paths at which two trees differ.
func differences(a, b tree) (paths []string) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	for path := range all {
		if a[path] != b[path] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

func (s *site) expect(want tree, when string) {
	s.Helper()
	if paths := differences(s.walk(), want); len(paths) > 0 {
		s.Fatalf("%s, these paths are wrong: %q", when, paths)
	}
}

func isTemp(path string) bool { return strings.HasPrefix(filepath.Base(path), ".undo-") }

// expectBetween checks a workspace whose restore may have stopped half way: each
// file is wholly as it was, or wholly as it should become.
func (s *site) expectBetween(from, to tree) {
	s.Helper()
	now := s.walk()
	for _, path := range differences(now, from) {
		found, exists := now[path]
		changesKind := from[path].mode.IsDir() != to[path].mode.IsDir()
		if found != to[path] && !isTemp(path) && (exists || !changesKind) && (!found.mode.IsDir() || !to[path].mode.IsDir()) {
			s.Fatalf("%q is neither as it was nor as it should be: %v, %d bytes", path, found.mode, len(found.content))
		}
	}
}

func (s *site) expectNoTemps() {
	s.Helper()
	for path := range s.walk() {
		if isTemp(path) {
			s.Fatalf("%q is left in the workspace", path)
		}
	}
}

func (s *site) write(path, content string) {
	s.Helper()
	path = filepath.Join(s.root, path)
	must(s.T, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.T, os.WriteFile(path, []byte(content), 0o644))
}

// reset makes the workspace a tree without undo's help.
func (s *site) reset(to tree) {
	s.Helper()
	now := s.walk()
	for _, path := range differences(now, to) {
		full := filepath.Join(s.root, path)
		if _, exists := now[path]; exists && (!now[path].mode.IsDir() || !to[path].mode.IsDir()) {
			_ = os.RemoveAll(full) // it may have gone with its parent
		}
		if want, wanted := to[path]; want.mode.IsDir() {
			must(s.T, os.MkdirAll(full, 0o755))
		} else if wanted {
			s.write(path, want.content)
			must(s.T, os.Chmod(full, want.mode))
		}
	}
	s.expect(to, "after a reset")
}

// noise does not compress.
func (s *site) noise(size int) string {
	var key [32]byte
	copy(key[:], fmt.Sprint(s.random.Uint64()))
	content := make([]byte, size)
	_, _ = rand.NewChaCha8(key).Read(content)
	return string(content)
}

// A write of bulk becomes a layer of its own, and one of underBulk just does not.
const bulk, underBulk = 2200 << 10, 1800 << 10

// edit makes every kind of change that a restore has a step for.
func (s *site) edit() {
	s.Helper()
	s.edits++
	now := s.walk()
	for range 4 {
		path := fmt.Sprintf("src/%d/%d.txt", s.random.IntN(3), s.random.IntN(4))
		s.write(path, now[path].content+fmt.Sprintf("%x\n", s.noise(300)))
	}
	s.write("notes", now["notes"].content+fmt.Sprintf("%x\n", s.noise(200)))
	must(s.T, os.RemoveAll(filepath.Join(s.root, fmt.Sprint("gen", (s.edits+2)%3))))
	s.write(fmt.Sprintf("gen%d/out", s.edits%3), s.noise(5000))
	must(s.T, os.RemoveAll(filepath.Join(s.root, "shape")))
	s.write([]string{"shape", "shape/inner"}[s.edits%2], s.noise(100))
	s.write("script", "exit 0\n")
	must(s.T, os.Chmod(filepath.Join(s.root, "script"), []fs.FileMode{0o644, 0o755}[s.edits%2]))
}
