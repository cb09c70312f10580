package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/zeebo/blake3"

	"github.com/undo-engine/undo/cas/durable"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// receipt remembers what an edited file cannot show: which of the things that
// an uninstall leaves empty were there before. Without one, as in a fresh clone
// of a wired project, all of them are removed.
type receipt struct {
	// Existed is set if the file did.
	Existed bool `json:"existed"`
	// Dir is the deepest directory above the file that existed.
	Dir    string            `json:"dir"`
	Blanks map[string]string `json:"blanks"`

	file string
	// spent is set once undo is taken out.
	spent bool
}

func loadReceipt(ws workspace.Workspace, scope Scope, path string) receipt {
	owner := ws.Root
	if scope == User {
		owner = ws.Home.User
	}
	sum := blake3.Sum256([]byte(owner + "\x00" + path))
	r := receipt{Dir: owner, file: filepath.Join(ws.Home.Dir, "installs", fmt.Sprintf("%x", sum[:10]))}
	if saved, err := os.ReadFile(r.file); err == nil {
		_ = json.Unmarshal(saved, &r) // a damaged receipt is as good as none
	}
	if r.Blanks == nil {
		r.Blanks = map[string]string{}
	}
	return r
}

// renew starts afresh, unless undo is already in the file.
func (r *receipt) renew(f file, before content) {
	if without, err := f.format.remove(before.text, nil); err != nil || without != before.text {
		return
	}
	r.Existed, r.Blanks = before.exists, map[string]string{}
	for r.Dir = filepath.Dir(f.path); !exists(r.Dir) && r.Dir != filepath.Dir(r.Dir); {
		r.Dir = filepath.Dir(r.Dir)
	}
}

// settle saves the receipt of an install, or drops it after an uninstall.
func (r receipt) settle() error {
	if r.spent {
		if err := os.Remove(r.file); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	saved, err := json.Marshal(r)
	if err == nil {
		err = durable.MkdirAll(filepath.Dir(r.file))
	}
	if err != nil {
		return err
	}
	return durable.Replace(r.file, saved)
}

// removeMadeDirs removes the empty directories that were made for a file.
func (r receipt) removeMadeDirs(path string) {
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		below, inside := workspace.Within(r.Dir, dir)
		info, err := os.Lstat(dir)
		if !inside || below == "" || err != nil || !info.IsDir() || os.Remove(dir) != nil {
			return
		}
	}
}
