package turnlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// A SQLite database is one thing in several files. Its logs are played over its
// main file, so files from two different moments can add up to a ruin.
const (
	sqliteMagic = "SQLite format 3\x00"
	// sqliteIndex is there while a program has the database open.
	sqliteIndex = "-shm"
)

var sqliteLogs = []string{"-wal", "-journal"}

// keepDatabasesWhole lets a database's files go back together or not at all.
// Force takes along those that the plan has left out, if they can go.
func (r *restoration) keepDatabasesWhole(force bool) error {
	steps := make(map[string]*worktree.Step)
	var databases []string
	for _, step := range r.plan.Steps() {
		if step.Err != nil || step.Want.ID == step.Live.ID {
			continue
		}
		steps[step.Path] = step
		for _, suffix := range sqliteLogs {
			if path, isLog := strings.CutSuffix(step.Path, suffix); isLog || r.live.Lookup(path+suffix).Kind != objects.Absent {
				databases = append(databases, path)
			}
		}
	}
	slices.Sort(databases)
	for _, path := range slices.Compact(databases) {
		if r.engine.files.Peek(path, len(sqliteMagic)) != sqliteMagic {
			continue
		}
		if err := r.keepWhole(path, steps, force); err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) keepWhole(database string, steps map[string]*worktree.Step, force bool) error {
	strays := r.strays(database, steps)
	stuck := slices.ContainsFunc(strays, func(s *worktree.Step) bool {
		return s.Live.Kind == objects.Uncovered || s.Want.Kind == objects.Uncovered
	})
	if len(strays) > 0 && (stuck || !force) {
		why := &refusal{action: Conflict, reason: fmt.Sprintf("%q, a part of the same database, would not go back with it; close the program that has it open", strays[0].Path)}
		if !stuck {
			why.needs = "force"
		}
		for _, suffix := range append([]string{"", sqliteIndex}, sqliteLogs...) {
			if step := steps[database+suffix]; step != nil {
				step.Err = why
			}
		}
		return nil
	}
	for _, step := range strays {
		if err := r.plan.Add(r.ctx, step); err != nil {
			return err
		}
	}
	if r.live.Lookup(database+sqliteIndex).Kind != objects.Absent {
		r.warn("%q seems to be open in a program, which would go on with the replaced files and lose what it writes. Restart that program.", database)
	}
	return nil
}

// strays returns the steps that a database lacks: for its files that have none,
// and are not known to be as they were in the state that is restored.
func (r *restoration) strays(database string, steps map[string]*worktree.Step) (strays []*worktree.Step) {
	for _, suffix := range append([]string{""}, sqliteLogs...) {
		path := database + suffix
		live, then := r.live.Lookup(path), r.nodeAt(r.since.Tree, path)
		differs := live.ID != then.ID && live.Size+then.Size > 0
		if live.Kind == objects.Uncovered {
			differs = r.engine.files.Peek(path, 1) != ""
		}
		if differs && steps[path] == nil {
			strays = append(strays, &worktree.Step{Path: path, Live: live, Want: then})
		}
	}
	return strays
}
