package turnlog

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/undo-engine/undo/objects"
)

const (
	// maxLabel is where a prompt is cut.
	maxLabel = 2000
	// maxName bounds a session, key, call, tool or agent.
	maxName = 512
)

// Snapshot implements [Service].
func (e *Engine) Snapshot(ctx context.Context, req SnapshotRequest) (RecordResult, error) {
	return transact(ctx, e, "snapshot", records, func(tx *txn) (RecordResult, error) {
		if req.Tag != "" {
			if _, err := tx.checkTag(req.Tag, 0, false); err != nil {
				return RecordResult{}, err
			}
		}
		changes, _, err := tx.settle("", look{whole: true})
		if err != nil {
			return RecordResult{}, err
		}
		turn := tx.newTurn(objects.SnapshotTurn, cut(req.Label))
		if turn.Number > 1 {
			turn.Base = tx.left
		}
		if req.Tag != "" {
			tx.addTag(req.Tag, turn)
		}
		if err := tx.replace(&turn.Changes, changes); err != nil {
			return RecordResult{}, err
		}
		coverage := make(chan Coverage, 1)
		go func() { coverage <- tx.coverage() }() // while the commit waits for the disk
		result, err := tx.record(turn)
		result.Coverage = new(<-coverage)
		return result, err
	})
}

// Begin implements [Service].
func (e *Engine) Begin(ctx context.Context, req BeginRequest) (RecordResult, error) {
	return transact(ctx, e, "begin", records, func(tx *txn) (RecordResult, error) {
		if err := checkNames(req.Session, req.Key, req.Agent); err != nil {
			return RecordResult{}, err
		}
		if req.Key != "" {
			if numbers, err := tx.Keyed(req.Session, req.Key); err != nil {
				return RecordResult{}, err
			} else if len(numbers) > 0 {
				return tx.unchanged(numbers[0])
			}
		}
		if a := tx.state.activity(req.Session); a != nil {
			a.close(abandoned)
		}
		// A command reports no paths, so it is protected whole or not at all.
		_, personal, err := tx.settle(req.Session, look{whole: req.Once, retry: true})
		if err != nil {
			return RecordResult{}, err
		}
		turn, note, err := tx.openTurn(req)
		if err != nil {
			return RecordResult{}, err
		}
		if err := tx.replace(&turn.Edits, personal); err != nil {
			return RecordResult{}, err
		}
		if tx.namedOnly() && !tx.settings.OnlyToolWrites {
			tx.warn("%q is too large to record whole, so only the files that tools name are sure to be recorded.", e.ws.Root)
		}
		result, err := tx.record(turn)
		result.Note = note
		return result, err
	})
}

func (tx *txn) openTurn(req BeginRequest) (*objects.Turn, *Note, error) {
	turn := tx.newTurn(objects.RunTurn, cut(req.Label))
	tx.state.Open = append(tx.state.Open, &activity{
		Session: req.Session, Turn: turn.Number, TurnOpen: true, Tools: req.Tools, Once: req.Once, Since: tx.now, Heard: tx.now,
	})
	if req.Once {
		return turn, nil, nil
	}
	turn.Kind, turn.Session, turn.Agent, turn.Key = objects.SessionTurn, req.Session, req.Agent, req.Key
	if req.Key != "" {
		tx.batch[keyKey(req.Key, req.Session)] = encodeNumber(turn.Number)
	}
	s, err := tx.session(req.Session)
	if err != nil {
		return nil, nil, err
	}
	s.Latest, s.Agent, s.Label = turn.Number, turn.Agent, turn.Label
	return turn, s.takeNote(), nil
}

// End implements [Service].
func (e *Engine) End(ctx context.Context, req EndRequest) (RecordResult, error) {
	return transact(ctx, e, "end", records, func(tx *txn) (RecordResult, error) {
		a := tx.state.activity(req.Session)
		if err := checkNames(req.Session); err != nil || a == nil || !a.TurnOpen {
			return RecordResult{Notices: tx.notices}, err
		}
		a.close(ends)
		return tx.settleInto(a)
	})
}

// settleInto is the rest of an operation of a session that has an activity.
func (tx *txn) settleInto(a *activity) (RecordResult, error) {
	_, personal, err := tx.settle(a.Session, look{})
	if err != nil {
		return RecordResult{}, err
	}
	turn := tx.edited[a.Turn]
	if err := tx.extend(&turn.Edits, personal); err != nil {
		return RecordResult{}, err
	}
	return tx.record(turn)
}

// record commits and reports on the turn.
func (tx *txn) record(turn *objects.Turn) (RecordResult, error) {
	first := tx.left.Tree.IsZero()
	if turn.Number == tx.state.Last && (turn.Base.Time == tx.now || turn.Kind == objects.SnapshotTurn) {
		if err := tx.trimIfDue(); err != nil {
			return RecordResult{}, err
		}
	}
	if err := tx.commit(); err != nil {
		return RecordResult{}, err
	}
	result := RecordResult{Notices: tx.notices, Turn: new(tx.describe(*turn)), First: first}
	if first {
		result.Coverage = new(tx.coverage())
	}
	return result, nil
}

// unchanged reports on a turn for a call that was a repeat.
func (tx *txn) unchanged(number int) (RecordResult, error) {
	turn, err := tx.turn(number)
	return RecordResult{Notices: tx.notices, Turn: new(tx.describe(turn))}, err
}

// Warm implements [Service].
func (e *Engine) Warm(ctx context.Context, _ WarmRequest) (WarmResult, error) {
	return transact(ctx, e, "snapshot", records, func(tx *txn) (WarmResult, error) {
		if err := tx.scan(look{}); err != nil {
			return WarmResult{}, err
		}
		err := tx.write(nil)
		return WarmResult{tx.notices, tx.coverage()}, err
	})
}

func checkNames(session string, others ...string) error {
	if session == "" {
		return usage("name it with --session", "the session is missing")
	}
	for _, name := range append(others, session) {
		if len(name) > maxName || strings.Contains(name, "\x00") {
			return usage("use a short ID", "%.40q is over %d bytes long or holds a NUL", name, maxName)
		}
	}
	return nil
}

// cut shortens a label, between characters.
func cut(label string) string {
	if len(label) <= maxLabel {
		return label
	}
	end := maxLabel
	for end > maxLabel-utf8.UTFMax && !utf8.RuneStart(label[end]) {
		end--
	}
	return label[:end] + "…"
}
