package turnlog

import (
	"context"
	"slices"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/workspace"
)

const (
	// maxCalls bounds a session's open calls, since some hosts drop many ends.
	maxCalls = 64
	// maxCallBytes bounds their paths together, which live in the state record.
	maxCallBytes = 128 << 10
	// maxPath is the length of the longest path that a tool can name.
	maxPath = 16 << 10
)

// ToolBegin implements [Service].
func (e *Engine) ToolBegin(ctx context.Context, req ToolRequest) (RecordResult, error) {
	return transact(ctx, e, "tool begin", records, func(tx *txn) (RecordResult, error) {
		if err := checkCall(req); err != nil {
			return RecordResult{}, err
		}
		c := &call{ID: req.Call, Tool: req.Tool, Since: tx.now, Shell: len(req.Paths) == 0}
		a := tx.state.activity(req.Session)
		repeated := false
		if a != nil {
			if i := findCall(a.Calls, req.Call); i >= 0 {
				c, repeated = a.Calls[i], true
			}
		}
		inside, outside, err := tx.newlyNamed(c, req.Paths)
		if err != nil {
			return RecordResult{}, err
		}
		if repeated && len(inside)+len(outside) == 0 {
			return tx.unchanged(a.Turn)
		}

		uncaptured, err := tx.cover(inside)
		if err != nil {
			return RecordResult{}, err
		}
		// What has changed so far is not this call's, so it opens after the look.
		_, personal, err := tx.settle(req.Session, look{})
		if err != nil {
			return RecordResult{}, err
		}
		if err := tx.capture(c, inside, uncaptured, outside); err != nil {
			return RecordResult{}, err
		}
		if a, err = tx.activityFor(req.Session); err != nil {
			return RecordResult{}, err
		}
		if !repeated {
			a.Calls = newestCalls(append(a.Calls, c), maxCalls)
		}
		turn, err := tx.edit(a.Turn)
		if err == nil {
			err = tx.extend(&turn.Edits, personal)
		}
		if err != nil {
			return RecordResult{}, err
		}
		return tx.record(turn)
	})
}

// ToolEnd implements [Service].
func (e *Engine) ToolEnd(ctx context.Context, req ToolRequest) (RecordResult, error) {
	return transact(ctx, e, "tool end", records, func(tx *txn) (RecordResult, error) {
		if err := checkCall(req); err != nil {
			return RecordResult{}, err
		}
		if a := tx.state.activity(req.Session); a != nil {
			if i := findCall(a.Calls, req.Call); i >= 0 {
				a.Calls[i].fate = ends
				return tx.settleInto(a)
			}
		}
		// A call that was closed early has been running all along.
		s, err := tx.session(req.Session)
		if err != nil {
			return RecordResult{}, err
		}
		i := findCall(s.Lapsed, req.Call)
		if i < 0 {
			return RecordResult{Notices: tx.notices}, nil
		}
		c := s.Lapsed[i]
		c.fate, s.Lapsed = ends, slices.DeleteFunc(s.Lapsed, func(c *call) bool { return c.ID == req.Call })
		a, err := tx.activityFor(req.Session)
		if err != nil {
			return RecordResult{}, err
		}
		a.Calls = append(a.Calls, c)
		return tx.settleInto(a)
	})
}

func checkCall(req ToolRequest) error {
	if req.Call == "" {
		return usage("name it with --call", "the call is missing")
	}
	size := 0
	for _, path := range req.Paths {
		if size += len(path); path == "" || len(path) > maxPath || size > maxCallBytes/2 {
			return usage("report such a call as a shell, with no paths", "a path is empty, or the paths are over %d bytes together", maxCallBytes/2)
		}
	}
	return checkNames(req.Session, req.Call, req.Tool)
}

// activityFor returns where a session's call belongs: its open turn; its latest,
// if nothing has followed that; or else a new one with the same label.
func (tx *txn) activityFor(name string) (*activity, error) {
	if a := tx.state.activity(name); a != nil {
		return a, nil
	}
	s, err := tx.session(name)
	if err != nil {
		return nil, err
	}
	if s.Latest == 0 || s.Latest != tx.state.Last {
		turn := tx.newTurn(objects.SessionTurn, s.Label)
		turn.Session, turn.Agent, s.Latest = name, s.Agent, turn.Number
	}
	a := &activity{Session: name, Turn: s.Latest, Tools: true, Since: tx.now, Heard: tx.now}
	tx.state.Open = append(tx.state.Open, a)
	return a, nil
}

// newestCalls keeps the last calls that fit the bounds.
func newestCalls(calls []*call, most int) []*call {
	size := 0
	for i, c := range slices.Backward(calls) {
		if size += len(appendCall(nil, c)); i < len(calls)-1 && (size > maxCallBytes || len(calls)-i > most) {
			return calls[i+1:]
		}
	}
	return calls
}

// newlyNamed resolves a call's paths, less those that it has already and those
// that are never recorded.
func (tx *txn) newlyNamed(c *call, paths []string) (inside, outside []string, err error) {
	rules, err := tx.pathRules()
	if err != nil {
		return nil, nil, err
	}
	for _, named := range paths {
		abs := workspace.Resolve(tx.absolute(named))
		path, isInside := tx.spell(abs)
		_, rest := objects.SplitOutside(path)
		switch {
		case path == "":
			c.Shell = true // the root is everything
		case !objects.ValidPath(rest), len(rules.forgotten) > 0 && rules.forgotten.Selects(path),
			slices.ContainsFunc(tx.neverRecorded(), func(dir string) bool { _, in := workspace.Within(dir, abs); return in }):
		case isInside && !slices.Contains(c.Paths, path) && !slices.Contains(inside, path):
			inside = append(inside, path)
		case !isInside && !slices.Contains(outside, path) &&
			!slices.ContainsFunc(c.Outside, func(e objects.Entry) bool { return e.Name == path }):
			outside = append(outside, path)
		}
	}
	return inside, outside, nil
}

// cover makes the next scan cover the paths, and returns those that no tool had
// named or that the last one did not cover.
func (tx *txn) cover(paths []string) (uncaptured []string, err error) {
	rules, err := tx.pathRules()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		// The file is about to be overwritten, so no cache may speak for it.
		tx.engine.files.Suspect(path)
		if !rules.named.Has(path) {
			rules.named.Add(path)
			tx.batch[namedPrefix+path] = encodeCaptures(nil)
		} else if node, err := objects.Lookup(tx, tx.left.Tree, path); err != nil {
			return nil, err
		} else if node.Kind != objects.Uncovered {
			continue
		}
		uncaptured = append(uncaptured, path)
	}
	return uncaptured, nil
}

// capture notes the state of a call's paths before it writes.
func (tx *txn) capture(c *call, inside, uncaptured, outside []string) error {
	c.Paths = append(c.Paths, inside...)
	for _, path := range uncaptured {
		node, err := objects.Lookup(tx, tx.live.ID(), path)
		if err != nil {
			return err
		}
		if node.Kind == objects.Uncovered {
			if !node.Reason.Chosen() {
				tx.warn("%q is not covered (%s), so this write cannot be taken back.", path, node.Reason)
			}
			continue
		}
		captures, err := readRecord(tx.store, namedPrefix+path, readCaptures)
		if err != nil {
			return err
		}
		tx.batch[namedPrefix+path] = encodeCaptures(append(captures, capture{tx.now, node}))
	}
	for _, path := range outside {
		node, err := tx.engine.files.Probe(tx.ctx, path, tx.settings.MaxFileSize, tx.sink)
		if err != nil {
			return err
		}
		c.Outside = append(c.Outside, objects.Entry{Name: path, Node: node})
	}
	return nil
}
