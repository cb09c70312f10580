package turnlog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/wire"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/refs"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// history is one operation's view of the store: what is committed, overlaid by
// what the operation has done so far.
type history struct {
	engine   *Engine
	store    *cas.Store
	settings workspace.Settings
	notices  Notices

	state state
	// left is state.Seen as it was before this operation looked.
	left objects.Moment

	// edited holds the turns to be written.
	edited     map[int]*objects.Turn
	freshTrees map[cas.ID]objects.Tree
	freshLists map[cas.ID][]objects.Change
}

func (e *Engine) openHistory(writable bool) (*history, error) {
	h := &history{
		engine: e, notices: Notices{Root: e.ws.Root}, edited: make(map[int]*objects.Turn),
		freshTrees: make(map[cas.ID]objects.Tree), freshLists: make(map[cas.ID][]objects.Change),
	}
	var err error
	if h.settings, err = e.ws.Settings(); err != nil {
		return nil, err
	}
	if h.store, err = e.openStore(writable); err != nil {
		return nil, err
	}
	h.state, err = readRecord(h.store, stateKey, readState)
	h.left = h.state.Seen
	return h, err
}

// read runs an operation that needs no more than history. It takes no lock, so
// a long job cannot hold it up.
func read[R any](ctx context.Context, e *Engine, name string, op func(*history) (R, error)) (result R, err error) {
	for retries := 2; ; retries-- {
		h, err := e.openHistory(false)
		if err == nil && h.state.Restoring != 0 && len(e.work) == 0 {
			return transact(ctx, e, name, peeks, func(tx *txn) (R, error) { return op(tx.history) })
		}
		if err != nil {
			return result, explain(e.ws, err)
		}
		epoch, done := h.store.Epoch(), h.trace(name)
		result, err = op(h)
		done(err)
		// Turns that were dropped under the reader look like damage.
		if errors.Is(err, cas.ErrDamaged) && retries > 0 {
			if now, _ := readRecord(h.store, stateKey, readState); now.Trimmed != h.state.Trimmed || h.store.Epoch() != epoch {
				continue
			}
		}
		return result, explain(e.ws, err)
	}
}

func (h *history) warn(format string, args ...any) {
	h.notices.Warnings = append(h.notices.Warnings, fmt.Sprintf(format, args...))
}

// Head implements [refs.History].
func (h *history) Head() (int, objects.Moment) { return h.state.Head, h.left }

// Turn implements [refs.History].
func (h *history) Turn(number int) (objects.Turn, bool, error) {
	if turn := h.edited[number]; turn != nil {
		return *turn, true, nil
	}
	key := turnKey(number)
	data, err := h.store.Record(key)
	if err != nil || data == nil {
		return objects.Turn{}, false, err
	}
	turn, err := objects.DecodeTurn(data)
	return turn, err == nil, asDamage(err, "record", key)
}

// Tagged implements [refs.History].
func (h *history) Tagged(name string) (int, error) {
	return readRecord(h.store, tagPrefix+name, (*wire.Reader).Int)
}

// Keyed implements [refs.History].
func (h *history) Keyed(session, key string) ([]int, error) {
	bySession, err := readRecords(h.store, keyKey(key, ""), (*wire.Reader).Int)
	if session != "" {
		maps.DeleteFunc(bySession, func(owner string, _ int) bool { return owner != session })
	}
	return slices.Sorted(maps.Values(bySession)), err
}

// turn returns a turn that something refers to.
func (h *history) turn(number int) (objects.Turn, error) {
	for turn, err := range refs.Ancestry(h, number) {
		return turn, err
	}
	return objects.Turn{}, nil
}

// allTurns returns every turn, newest first.
func (h *history) allTurns() ([]objects.Turn, error) {
	records, err := h.store.Records(turnPrefix)
	if err != nil {
		return nil, err
	}
	turns := make([]objects.Turn, 0, len(records)+len(h.edited))
	for _, record := range records {
		turn, err := objects.DecodeTurn(record.Value)
		if err != nil {
			return nil, asDamage(err, "record", record.Key)
		}
		if h.edited[turn.Number] == nil {
			turns = append(turns, turn)
		}
	}
	for _, turn := range h.edited {
		turns = append(turns, *turn)
	}
	slices.SortFunc(turns, func(a, b objects.Turn) int { return b.Number - a.Number })
	return turns, nil
}

// countedHead returns the turn that "turn" names, or the zero turn.
func (h *history) countedHead(from int) (objects.Turn, error) {
	for turn, err := range (refs.Resolver{History: h}).Counted(from) {
		return turn, err
	}
	return objects.Turn{}, nil
}

// changes returns a list, which the caller must not alter.
func (h *history) changes(list objects.ChangeList) ([]objects.Change, error) {
	if changes, fresh := h.freshLists[list.ID]; fresh || list.ID.IsZero() {
		return changes, nil
	}
	return decodeBlob(h.store, list.ID, objects.DecodeChanges)
}

// parse reads a ref; "" is the head.
func (h *history) parse(text string) (refs.Ref, error) {
	if text == "" {
		text = refs.Head
	}
	ref, err := refs.Parse(text)
	if err == nil && h.state.Last == 0 {
		err = noHistory(h.engine.ws)
	}
	return ref, err
}

func (h *history) resolver(session string) refs.Resolver {
	return refs.Resolver{History: h, Session: session}
}

// resolveTurn reads a ref that must name one turn.
func (h *history) resolveTurn(text, session string) (objects.Turn, error) {
	ref, err := h.parse(text)
	if err != nil {
		return objects.Turn{}, err
	}
	if ref.Onward || ref.Change > 0 {
		return objects.Turn{}, usage("only `undo revert` takes a change or a range", "%q is not a single turn", text)
	}
	return h.resolver(session).Turn(ref)
}

func (h *history) resolveState(text, session string) (refs.State, error) {
	ref, err := h.parse(text)
	if err != nil {
		return refs.State{}, err
	}
	return h.resolver(session).State(ref)
}
