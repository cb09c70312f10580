package worktree

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// ErrChanged marks a file that is no longer what the last scan saw.
var ErrChanged = errors.New("it changed while undo was running")

// openDir opens a directory of the workspace or, given an absolute path, any other.
func (w *Worktree) openDir(path string) (disk.Dir, error) {
	top, rest := objects.SplitOutside(path)
	root, err := disk.OpenRoot(cmp.Or(top, w.root))
	if err != nil || rest == "" {
		return root, err
	}
	defer root.Close()
	return root.Descend(rest)
}

// parentOf is [objects.Split] for a path that may be absolute.
func parentOf(path string) (dir, name string) {
	top, rest := objects.SplitOutside(path)
	dir, name = objects.Split(rest)
	return top + dir, name
}

// Probe looks at one path whatever the rules say, and passes a file of up to
// maxSize bytes to the sink. It follows no link.
func (w *Worktree) Probe(ctx context.Context, path string, maxSize int64, sink Sink) (objects.Node, error) {
	parent, name := parentOf(path)
	dir, err := w.openDir(parent)
	if disk.IsSwapped(err) {
		return objects.Node{}, nil
	} else if err != nil {
		return markFor(err, false)
	}
	defer dir.Close()
	info, err := dir.Stat(cmp.Or(name, "."))
	if err != nil {
		return markFor(err, false)
	}
	switch info.Type {
	case disk.Directory:
		return objects.Node{Kind: objects.Dir, Mode: info.Mode}, nil
	case disk.Regular:
		file, err := reader{ctx: ctx, sink: sink, maxSize: maxSize}.read(dir, name, cas.ID{})
		return file.Node, err
	case disk.Link:
		if target, err := dir.Readlink(name); err == nil {
			return objects.Node{Kind: objects.Symlink, Target: target}, nil
		}
	}
	return objects.Mark(objects.Special, false), nil
}

// ReadFile returns the content of a live file, which must be the given one.
func (w *Worktree) ReadFile(path string, file objects.Node) ([]byte, error) {
	content, err := w.readStart(path, file.Size)
	if err != nil || cas.Sum(content) != file.ID {
		return nil, ErrChanged
	}
	return content, nil
}

// Peek returns the first bytes of a live file, or "" if it has not so many.
func (w *Worktree) Peek(path string, size int) string {
	content, _ := w.readStart(path, int64(size))
	return string(content)
}

func (w *Worktree) readStart(path string, size int64) ([]byte, error) {
	parent, name := parentOf(path)
	dir, err := w.openDir(parent)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	file, err := dir.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Reading a FIFO would take its bytes from their rightful reader.
	if info, err := file.Info(); err != nil || info.Type != disk.Regular {
		return nil, ErrChanged
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(file, content); err != nil {
		return nil, err
	}
	return content, nil
}

// Identity identifies the root, or is zero if there is none.
func (w *Worktree) Identity() (identity disk.Identity) {
	if root, err := disk.OpenRoot(w.root); err == nil {
		identity, _ = root.Identity()
		root.Close()
	}
	return identity
}
