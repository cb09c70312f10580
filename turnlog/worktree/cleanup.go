package worktree

import (
	"context"
	"errors"
	"fmt"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// CleanUp removes what a killed restore has left: temporary files, and the
// write permission that it gave itself. Before returns a path's state as the
// restore began. The error tells of what had to stay.
func (w *Worktree) CleanUp(ctx context.Context, turn int, planned []objects.Change, before func(path string) objects.Node) (failed error) {
	byDir := make(map[string][]objects.Change)
	for _, c := range planned {
		parent, _ := parentOf(c.Path)
		byDir[parent] = append(byDir[parent], c)
	}
	for parent, changes := range byDir {
		dir, err := w.openDir(parent)
		if err != nil {
			continue // it was never made, or is out of reach now
		}
		for _, c := range changes {
			failed = errors.Join(failed, clearTemp(ctx, dir, turn, c))
		}
		if was := before(parent); was.Kind == objects.Dir && was.Mode&ownerAll != ownerAll {
			if info, err := dir.Info(); err == nil && info.Mode == was.Mode|ownerAll {
				failed = errors.Join(failed, dir.Chmod(was.Mode))
			}
		}
		dir.Close()
	}
	return failed
}

// clearTemp deletes a change's temporary file, unless that may be somebody's
// save, which the restore had displaced and not yet looked at.
func clearTemp(ctx context.Context, dir disk.Dir, turn int, c objects.Change) error {
	parent, name := parentOf(c.Path)
	temp := tempName(turn, name)
	info, err := dir.Stat(temp)
	if disk.IsGone(err) {
		return nil
	} else if err != nil {
		return err
	}
	content := func(name string) cas.ID {
		file, _ := reader{ctx: ctx, sink: HashOnly{}, maxSize: max(c.Before.Size, c.After.Size)}.read(dir, name, cas.ID{})
		return file.ID
	}
	worthless := c.Before.Kind != objects.File || info.Type == disk.Regular && info.Size == 0
	if !worthless {
		held := content(temp)
		stored := !held.IsZero() && (held == c.Before.ID || held == c.After.ID)
		// While the live file is as it was, the other is only half written.
		worthless = stored || c.After.Kind == objects.File && content(name) == c.Before.ID
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case worthless:
		return dir.Remove(temp)
	case dir.RenameNew(temp, name) == nil:
		return nil
	}
	return fmt.Errorf("%q: %w", c.Path, rescue(dir, parent, temp))
}
