package turnlog

import (
	"context"
	"errors"
	"slices"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// intent is what a txn may do to the store.
type intent uint8

const (
	// peeks does everything in memory, for a status or a dry run.
	peeks intent = iota
	records
	// rescues may use the disk's last room, to get the person out of trouble.
	rescues
)

// txn is an operation that holds the engine's work. Nothing that it does is
// seen by others, or survives, until it commits.
type txn struct {
	*history
	ctx   context.Context
	meter *meter
	// now is later than every time in the store.
	now int64

	writer *cas.Writer // nil if it only peeks
	sink   worktree.Sink
	batch  cas.Batch
	// sessions holds the sessions to be written.
	sessions map[string]*session

	// live is the scan that this txn has made, if any.
	live      *worktree.Snapshot
	accepted  bool
	rehearsed *rehearsal
}

// transact runs op, after mending what a crash may have left.
func transact[R any](ctx context.Context, e *Engine, name string, may intent, op func(*txn) (R, error)) (result R, err error) {
	if err := e.acquire(ctx, name); err != nil {
		return result, explain(e.ws, err)
	}
	defer e.release()
	return transactHeld(ctx, e, name, may, op)
}

// transactHeld is transact for a caller that holds the work already.
func transactHeld[R any](ctx context.Context, e *Engine, name string, may intent, op func(*txn) (R, error)) (result R, err error) {
	meter := startMeter(ctx)
	defer meter.stop()
	tx, err := e.begin(ctx, meter, may)
	if err == nil && tx.state.Restoring != 0 {
		tx, err = tx.afterCrash(may)
	}
	if err != nil {
		return result, explain(e.ws, err)
	}
	done := tx.trace(name)
	result, err = op(tx)
	err = errors.Join(err, tx.discard())
	done(err)
	return result, explain(e.ws, err)
}

func (e *Engine) begin(ctx context.Context, meter *meter, may intent) (*txn, error) {
	rehearsed := e.rehearsed
	e.rehearsed = nil
	// The first operation reads the stat cache while the store opens.
	var cache chan worktree.StatCache
	if !e.resumed {
		cache = make(chan worktree.StatCache, 1)
		go func() { cache <- worktree.ReadStatCache(e.statCacheFile()) }()
	}
	h, err := e.openHistory(may != peeks)
	if err != nil {
		return nil, err
	}
	if cache != nil {
		e.files.Resume(<-cache, h.store.Epoch())
		e.resumed = true
	}
	tx := &txn{
		history: h, ctx: ctx, meter: meter, now: max(e.options.Now().UnixNano(), h.state.Seen.Time+1),
		sink: worktree.HashOnly{}, batch: make(cas.Batch), sessions: make(map[string]*session),
	}
	switch may {
	case records:
		tx.writer = h.store.NewWriter(cas.Spare)
		tx.sink, tx.rehearsed = tx.writer, rehearsed
	case rescues:
		tx.writer = h.store.NewWriter(cas.LastResort)
		tx.sink = tx.writer
	}
	return tx, nil
}

// commit makes all that was done durable. The txn can go on afterwards.
func (tx *txn) commit() error {
	tx.state.Written += tx.writer.Written()
	tx.engine.options.Step("txn.commit")
	return tx.write(tx.takeRecords())
}

// takeRecords returns the records that have changed.
func (tx *txn) takeRecords() cas.Batch {
	batch := tx.batch
	batch[stateKey] = tx.state.encode()
	for number, turn := range tx.edited {
		batch[turnKey(number)] = turn.Encode()
	}
	for name, s := range tx.sessions {
		batch[sessionPrefix+name] = s.encode()
	}
	tx.batch = make(cas.Batch)
	clear(tx.edited)
	clear(tx.sessions)
	return batch
}

// write commits the blobs, with these records.
func (tx *txn) write(batch cas.Batch) error {
	e := tx.engine
	if err := e.ws.CreateStoreDir(); err != nil {
		return err
	}
	e.holdStoreDir()
	if err := tx.writer.Commit(batch); err != nil {
		e.paths = nil
		return err
	}
	e.reclaimDue.Store(tx.reclaimDue())
	// Only now may the next scan take this one's blobs for stored.
	if tx.live != nil && !tx.accepted {
		e.files.Accept(tx.live)
		tx.accepted = true
	}
	if len(tx.freshTrees) < cachedEntries/50 { // a first snapshot would only flush the cache
		for id, tree := range tx.freshTrees {
			e.trees.add(id, tree)
		}
	}
	return nil
}

func (tx *txn) discard() error {
	if len(tx.batch) > 0 {
		tx.engine.paths = nil // it may hold paths that were never committed
	}
	if tx.writer == nil {
		return nil
	}
	return tx.writer.Discard()
}

// edit returns a turn that will be written as it is at the commit.
func (tx *txn) edit(number int) (*objects.Turn, error) {
	turn, err := tx.turn(number)
	if err == nil && tx.edited[number] == nil {
		tx.edited[number] = &turn
	}
	return tx.edited[number], err
}

// session returns a session that will be written as it is at the commit.
func (tx *txn) session(name string) (*session, error) {
	if tx.sessions[name] == nil {
		s, err := readRecord(tx.store, sessionPrefix+name, readSession)
		if err != nil {
			return nil, err
		}
		tx.sessions[name] = &s
	}
	return tx.sessions[name], nil
}

// newTurn puts a turn on top of the head, which began and ended as last seen.
func (tx *txn) newTurn(kind objects.TurnKind, label string) *objects.Turn {
	tx.state.Last++
	turn := &objects.Turn{Number: tx.state.Last, Parent: tx.state.Head, Kind: kind, Label: label, Base: tx.state.Seen, End: tx.state.Seen}
	tx.state.Head, tx.edited[turn.Number] = turn.Number, turn
	return turn
}

// extend adds changes to a list.
func (tx *txn) extend(list *objects.ChangeList, more []objects.Change) error {
	if len(more) == 0 {
		return nil
	}
	changes, err := tx.changes(*list)
	if err != nil {
		return err
	}
	return tx.replace(list, slices.Concat(changes, more))
}

// replace sets a list's changes.
func (tx *txn) replace(list *objects.ChangeList, changes []objects.Change) error {
	if len(changes) == 0 {
		*list = objects.ChangeList{}
		return nil
	}
	id, err := tx.sink.Put(objects.EncodeChanges(changes), list.ID)
	tx.freshLists[id], *list = changes, objects.Summarize(id, changes)
	return err
}
