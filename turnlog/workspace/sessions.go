package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/undo-engine/undo/cas/durable"
)

// bindingLife is how long a session that is never heard from keeps its workspace.
const bindingLife = 90 * 24 * time.Hour

func (h Home) sessionsDir() string { return filepath.Join(h.Dir, "sessions") }

func (h Home) bindingFile(session string) string {
	return filepath.Join(h.sessionsDir(), fileNameFor(session))
}

// ForSession returns the workspace that the session is bound to, if that
// still has its store.
func (h Home) ForSession(session string) (Workspace, bool) {
	root, err := os.ReadFile(h.bindingFile(session))
	w := Workspace{Home: h, Root: string(root)}
	return w, err == nil && w.HasStore()
}

// Bind ties the session to this workspace, unless it already has one. An agent
// that changes directory then goes on recording where it began.
func (w Workspace) Bind(session string) error {
	file := w.Home.bindingFile(session)
	if _, bound := w.Home.ForSession(session); bound {
		return os.Chtimes(file, time.Time{}, time.Now())
	}
	if err := durable.MkdirAll(w.Home.sessionsDir()); err != nil {
		return err
	}
	return durable.Replace(file, []byte(w.Root))
}

// PruneBindings drops the bindings of sessions that are long over.
func (h Home) PruneBindings() error {
	entries, err := os.ReadDir(h.sessionsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && time.Since(info.ModTime()) > bindingLife {
			err = errors.Join(err, os.Remove(filepath.Join(h.sessionsDir(), entry.Name())))
		}
	}
	return err
}
