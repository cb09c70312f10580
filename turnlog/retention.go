package turnlog

import (
	"slices"
	"time"

	"github.com/undo-engine/undo/objects"
)

const (
	// Trimming spares the restores, and so many turns of each session, from so long ago.
	sparedTurns = 100
	sparedFor   = int64(14 * 24 * time.Hour)
)

// retention decides which turns stay.
type retention struct {
	// turns is every turn, newest first.
	turns []objects.Turn
	// pinned stay whatever their age. Of the rest, those from oldest on do.
	pinned map[int]bool
	oldest int
}

// retain keeps the newest counted turns and all that came between them.
func (tx *txn) retain(counted int) (*retention, error) {
	turns, err := tx.allTurns()
	if err != nil {
		return nil, err
	}
	head, err := tx.countedHead(tx.state.Head)
	if err != nil {
		return nil, err
	}
	redo, err := tx.redoPoint("")
	if err != nil {
		return nil, err
	}
	r := &retention{turns: turns, pinned: map[int]bool{tx.state.Head: true, head.Number: true, redo.Number: true}}
	if i := slices.IndexFunc(turns, func(t objects.Turn) bool { return t.Kind.Restores() }); i >= 0 {
		r.pinned[turns[i].Number] = true // it may hold the only copy of what it replaced
	}
	seen, newestKept := 0, 0
	for _, turn := range turns {
		if len(turn.Tags) > 0 || tx.state.isOpen(turn.Number) {
			r.pinned[turn.Number] = true
		}
		if !turn.Counts() || turn.Aside {
			continue
		}
		if seen++; seen == counted {
			newestKept = turn.Number
		} else if seen > counted {
			r.oldest = newestKept
		}
	}
	return r, nil
}

func (r *retention) keeps(turn objects.Turn) bool {
	return turn.Number >= r.oldest || r.pinned[turn.Number]
}

// spareRecent pins what a person may still expect to find, though they never asked.
func (r *retention) spareRecent(now int64) {
	perSession := make(map[string]int)
	for _, turn := range r.turns {
		if now-turn.End.Time > sparedFor {
			continue
		}
		if turn.Kind.Restores() || turn.Session != "" && perSession[turn.Session] < sparedTurns {
			r.pinned[turn.Number] = true
		}
		if turn.Counts() {
			perSession[turn.Session]++
		}
	}
}

// trimIfDue drops old turns each time a tenth of max_turns have been added. It
// only deletes records; their space is reclaimed when nobody is waiting.
func (tx *txn) trimIfDue() error {
	limit := tx.settings.MaxTurns
	if tx.state.Last <= limit || tx.state.Last%max(limit/10, 1) != 0 {
		return nil
	}
	r, err := tx.retain(limit)
	if err != nil {
		return err
	}
	r.spareRecent(tx.now)
	tx.state.Trimmed += tx.drop(r.turns, r.keeps)
	return nil
}

// drop deletes the turns, given newest first, that are not kept, and links each
// kept one to its nearest kept ancestor. It returns how many it deleted.
func (tx *txn) drop(turns []objects.Turn, keeps func(objects.Turn) bool) (dropped int) {
	nearest := make(map[int]int, len(turns))
	for _, turn := range slices.Backward(turns) {
		parent, movedTo := nearest[turn.Parent], nearest[turn.MovedTo]
		if !keeps(turn) {
			nearest[turn.Number] = parent
			delete(tx.edited, turn.Number)
			tx.batch[turnKey(turn.Number)] = nil
			if turn.Key != "" {
				tx.batch[keyKey(turn.Key, turn.Session)] = nil
			}
			dropped++
			continue
		}
		nearest[turn.Number] = turn.Number
		if parent != turn.Parent || movedTo != turn.MovedTo {
			if tx.edited[turn.Number] == nil {
				tx.edited[turn.Number] = &turn
			}
			tx.edited[turn.Number].Parent, tx.edited[turn.Number].MovedTo = parent, movedTo
		}
	}
	tx.state.Head = nearest[tx.state.Head]
	return dropped
}
