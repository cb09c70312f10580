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
func (r *restoration) keepDatabasesWhole(force bool) {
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
		stray := r.strayFile(path, steps)
		switch {
		case stray != "" && !force:
			for _, suffix := range append([]string{"", sqliteIndex}, sqliteLogs...) {
				if step := steps[path+suffix]; step != nil {
					step.Err = &refusal{action: Conflict, needs: "force",
						reason: fmt.Sprintf("%q, a part of the same database, cannot go back with it; close the program that has it open", stray)}
				}
			}
		case stray != "":
			r.warn("%q is from another moment than the rest of the database %q, and may damage it. Check the database; `undo redo` takes this back.", stray, path)
		case r.live.Lookup(path+sqliteIndex).Kind != objects.Absent:
			r.warn("%q seems to be open in a program, which would go on with the replaced files and lose what it writes. Restart that program.", path)
		}
	}
}

// strayFile returns a file of the database that has no step, and is not known to
// be as it was in the state that is restored.
func (r *restoration) strayFile(database string, steps map[string]*worktree.Step) string {
	for _, suffix := range append([]string{""}, sqliteLogs...) {
		path := database + suffix
		live, then := r.live.Lookup(path), r.nodeAt(r.since.Tree, path)
		switch {
		case steps[path] != nil:
		case live.Kind == objects.Uncovered:
			if r.engine.files.Peek(path, 1) != "" {
				return path
			}
		case live.ID != then.ID && live.Size+then.Size > 0:
			return path
		}
	}
	return ""
}
