// Package workspace finds a workspace, the directory of its store and its
// settings. Start at [Home].
package workspace

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/blake3"
)

// Home is the directory that holds all stores and the settings: $UNDO_HOME.
type Home struct {
	// Dir is absolute, with symlinks resolved. It need not exist yet.
	Dir string
	// User is the person's home directory, which is never recorded whole.
	User string
}

// Workspace is a directory whose files are recorded.
type Workspace struct {
	Home Home
	// Root is absolute, with symlinks resolved. It may have been deleted.
	Root string
}

// DefaultHome returns the home that the environment names.
func DefaultHome() (Home, error) {
	user, userErr := os.UserHomeDir()
	dir := os.Getenv("UNDO_HOME")
	switch {
	case dir == "" && userErr != nil:
		return Home{}, fmt.Errorf("cannot place the store: %w; set UNDO_HOME", userErr)
	case dir == "":
		dir = filepath.Join(user, ".undo")
	case !filepath.IsAbs(dir):
		return Home{}, fmt.Errorf("UNDO_HOME is %q, which would move with the current directory; make it absolute", dir)
	}
	home := Home{Dir: Resolve(dir)}
	if userErr == nil {
		home.User = Resolve(user)
	}
	return home, nil
}

// At returns the workspace whose root is exactly dir, which need not exist.
func (h Home) At(dir string) (Workspace, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return Workspace{}, fmt.Errorf("the current directory is gone (%w); name the workspace with -C and its full path", err)
	}
	w := Workspace{Home: h, Root: Resolve(abs)}
	if _, inside := Within(h.Dir, w.Root); inside {
		return Workspace{}, fmt.Errorf("%q is inside undo's own directory, which is never recorded; run undo in a project", w.Root)
	}
	if info, err := os.Stat(w.Root); err == nil && !info.IsDir() {
		return Workspace{}, fmt.Errorf("%q is not a directory; name the project's folder", w.Root)
	}
	return w, nil
}

// Find returns the workspace around dir: the nearest ancestor with a store or
// a .git, short of the home directory and "/", or else dir itself.
func (h Home) Find(dir string) (Workspace, error) {
	start, err := h.At(dir)
	if err != nil {
		return Workspace{}, err
	}
	for w := start; !w.Unbounded(); w.Root = filepath.Dir(w.Root) {
		if w.HasStore() || exists(filepath.Join(w.Root, ".git")) {
			return w, nil
		}
	}
	return start, nil
}

// Unbounded reports whether the root is the home directory or "/".
func (w Workspace) Unbounded() bool {
	return w.Root == w.Home.User || w.Root == filepath.Dir(w.Root)
}

// StoreDir is the directory of the workspace's store.
func (w Workspace) StoreDir() string {
	return filepath.Join(w.Home.storesDir(), fileNameFor(w.Root))
}

// HasStore reports whether the workspace's store has been made.
func (w Workspace) HasStore() bool { return exists(w.StoreDir()) }

// Within returns the slash-separated path of path below dir, which is "" for
// dir itself. Both must be clean and absolute.
func Within(dir, path string) (rel string, inside bool) {
	if path == dir {
		return "", true
	}
	rel, inside = strings.CutPrefix(path, strings.TrimSuffix(dir, separator)+separator)
	return filepath.ToSlash(rel), inside
}

func (h Home) storesDir() string { return filepath.Join(h.Dir, "stores") }

// fileNameFor turns any text into a short name that is safe on every disk.
func fileNameFor(text string) string {
	sum := blake3.Sum256([]byte(text))
	return hex.EncodeToString(sum[:10])
}

// exists is true in doubt, so that a store that cannot be read is not taken for none.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
