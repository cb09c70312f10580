package turnlog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/undo-engine/undo/objects"
)

// maxNoteText keeps a note under the size at which hosts cut it.
const maxNoteText = 4000

// workOn returns, by session, the applied paths that the overtaken turns had
// changed. The person's own edits are under "".
func (r *restoration) workOn(applied []objects.Change, withPerson bool) (map[string]map[string]bool, error) {
	restored := make(map[string]bool, len(applied))
	for _, c := range applied {
		restored[c.Path] = c.Visible()
	}
	work := make(map[string]map[string]bool)
	add := func(changes []objects.Change, owners ...string) {
		for _, c := range changes {
			for _, owner := range owners {
				if !restored[c.Path] {
					break
				} else if work[owner] == nil {
					work[owner] = make(map[string]bool)
				}
				work[owner][c.Path] = true
			}
		}
	}
	for _, turn := range r.overtaken {
		owners := turn.Affected
		if turn.Session != "" {
			owners = append(slices.Clip(owners), turn.Session)
		}
		if len(owners) > 0 {
			changes, err := r.changes(turn.Changes)
			if err != nil {
				return nil, err
			}
			add(changes, owners...)
		}
		if withPerson && turn.Kind == objects.RedoTurn && len(turn.Reverts) > 0 {
			// It has brought back the edits that the restore before it took.
			restore, _, err := r.Turn(turn.Reverts[0])
			edits, listErr := r.changes(restore.Edits)
			if err = errors.Join(err, listErr); err != nil {
				return nil, err
			}
			add(edits, "")
		}
		// Edits from before the state that is restored are part of it.
		if withPerson && turn.Base.Time > r.since.Time {
			edits, err := r.changes(turn.Edits)
			if err != nil {
				return nil, err
			}
			add(edits, "")
		}
	}
	if withPerson {
		add(r.edits, "")
	}
	return work, nil
}

// othersWork names what a checkout takes from the person, and from sessions
// other than the one whose turn it went to.
func (r *restoration) othersWork(applied []objects.Change) ([]Work, error) {
	work, err := r.workOn(applied, true)
	var others []Work
	for _, session := range slices.Sorted(maps.Keys(work)) {
		if session == "" || session != r.ownSession {
			others = append(others, Work{session, slices.Sorted(maps.Keys(work[session]))})
		}
	}
	return others, err
}

// tell leaves a note for each session whose files the restore has changed.
func (r *restoration) tell(turn *objects.Turn, applied []objects.Change) error {
	work, err := r.workOn(applied, false)
	if err != nil {
		return err
	}
	turn.Affected = slices.Sorted(maps.Keys(work))
	for name, paths := range work {
		s, err := r.session(name)
		if err != nil {
			return err
		}
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			if slices.Contains(s.Restored, path) {
				continue
			}
			if s.RestoredTotal++; len(s.Restored) < maxListed && len(path) < maxNoteText {
				s.Restored = append(s.Restored, path)
			}
		}
	}
	return nil
}

func (s *session) takeNote() *Note {
	if s.RestoredTotal == 0 {
		return nil
	}
	note := &Note{Paths: append([]string{}, s.Restored...), Total: s.RestoredTotal}
	s.Restored, s.RestoredTotal = nil, 0

	var names []string
	for size := 0; len(names) < len(note.Paths); {
		name := quote(note.Paths[len(names)])
		if size += len(name) + 2; size > maxNoteText {
			break
		}
		names = append(names, name)
	}
	if more := note.Total - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	note.Text = "undo rolled back these files, so they may differ from what you last saw or wrote: " +
		strings.Join(names, ", ") + ". Read them again before you rely on them, and do not redo that work unless you are asked to."
	return note
}
