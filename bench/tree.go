package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/undo-engine/undo/turnlog/worktree/ignore"
)

// leftOut is what one tool or another would pass over.
const leftOut = ".git\n.jj\nnode_modules/\n.venv/\n__pycache__/\n"

// A tree is the original from which each tool's workspace is copied. It omits
// ignored files, so that the tools that know nothing of .gitignore get no more
// work than the others.
type tree struct {
	Name  string `json:"name"`
	Files int    `json:"files"`
	Bytes int64  `json:"bytes"`

	dir      string
	entries  []treeEntry // parents first
	editable []string    // text files that a job may edit or delete
	omitted  []string    // the topmost ignored paths
}

type treeEntry struct {
	path string
	mode fs.FileMode
}

func readTree(name, dir string) (*tree, error) {
	t := &tree{Name: name, dir: dir}
	var none *ignore.Stack
	return t, t.read("", none.Push("", []byte(leftOut), false))
}

func (t *tree) read(dir string, rules *ignore.Stack) error {
	entries, err := os.ReadDir(filepath.Join(t.dir, dir))
	if err != nil {
		return err
	}
	if text, err := os.ReadFile(filepath.Join(t.dir, dir, ".gitignore")); err == nil {
		rules = rules.Push(dir, text, false)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if rules.Match(dir, entry.Name(), entry.IsDir()) == ignore.Ignored {
			t.omitted = append(t.omitted, name)
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		t.entries = append(t.entries, treeEntry{name, info.Mode()})
		switch {
		case info.IsDir():
			if err := t.read(name, rules); err != nil {
				return err
			}
		case info.Mode().IsRegular():
			t.Files++
			t.Bytes += info.Size()
			if info.Size() < 256<<10 && isSource(name) {
				t.editable = append(t.editable, name)
			}
		}
	}
	return nil
}

func isSource(name string) bool {
	return slices.Contains([]string{
		".c", ".cc", ".cpp", ".cs", ".go", ".h", ".java", ".js", ".md", ".php", ".py", ".rb", ".rs", ".swift", ".ts", ".tsx", ".txt",
	}, path.Ext(name))
}

func (t *tree) copyTo(root string) error { return t.copyEntries(root, t.entries) }

// omittedEntries lists all that the tree omits, such as .git and node_modules.
func (t *tree) omittedEntries() ([]treeEntry, error) {
	var entries []treeEntry
	for _, top := range t.omitted {
		err := filepath.Walk(filepath.Join(t.dir, top), func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				entries = append(entries, treeEntry{path[len(t.dir):], info.Mode()})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// copyEntries copies with the only modes that git restores, and with old times,
// so that no tool has to distrust its stat cache.
func (t *tree) copyEntries(root string, entries []treeEntry) error {
	if err := os.MkdirAll(root, 0o755); err != nil {
		return err
	}
	yesterday := time.Now().Add(-24 * time.Hour)
	for _, entry := range entries {
		from, to := filepath.Join(t.dir, entry.path), filepath.Join(root, entry.path)
		var err error
		switch entry.mode.Type() {
		case fs.ModeDir:
			err = os.Mkdir(to, 0o755)
		case fs.ModeSymlink:
			var target string
			if target, err = os.Readlink(from); err == nil {
				err = os.Symlink(target, to)
			}
		case 0:
			mode := fs.FileMode(0o666)
			if entry.mode&0o100 != 0 {
				mode = 0o777
			}
			if err = copyFile(from, to, mode); err == nil {
				err = os.Chtimes(to, yesterday, yesterday)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
