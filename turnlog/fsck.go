package turnlog

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cas"
)

// Fsck implements [Service].
func (e *Engine) Fsck(ctx context.Context, req FsckRequest) (FsckResult, error) {
	if err := e.acquire(ctx, "fsck"); err != nil {
		return FsckResult{}, explain(e.ws, err)
	}
	defer e.release()
	if !e.ws.HasStore() {
		return FsckResult{}, noHistory(e.ws)
	}
	meter := startMeter(ctx)
	defer meter.stop()
	// A store whose files are sound stays open, so that no reader is disturbed.
	result, err := e.check(ctx, meter)
	if errors.Is(err, cas.ErrDamaged) || err == nil && req.Repair && len(result.Damage) > 0 {
		result, err = e.checkSalvaged(ctx, meter, req.Repair)
	}
	return result, explain(e.ws, err)
}

// check fails if the store's files are damaged, and otherwise audits history.
func (e *Engine) check(ctx context.Context, meter *meter) (FsckResult, error) {
	store, err := e.openStore(false)
	if err == nil {
		err = store.Verify()
	}
	if err != nil {
		return FsckResult{}, err
	}
	return e.auditHistory(ctx, meter)
}

func (e *Engine) auditHistory(ctx context.Context, meter *meter) (FsckResult, error) {
	e.trees.clear()
	tx, err := e.begin(ctx, meter, peeks)
	if err != nil {
		return FsckResult{}, err
	}
	a, err := tx.audit()
	if err != nil {
		return FsckResult{}, err
	}
	return FsckResult{Notices: tx.notices, Turns: len(a.turns), Blobs: len(a.blobs), Damage: append([]Damage{}, a.damage...)}, nil
}

// checkSalvaged audits what is left of a damaged store. A check thus reports
// just what a repair would find.
func (e *Engine) checkSalvaged(ctx context.Context, meter *meter, repair bool) (result FsckResult, err error) {
	meter.Stage("salvaging", 0)
	salvaged, err := e.openSalvaged()
	if err != nil {
		return result, err
	}
	result, err = e.auditHistory(ctx, meter)
	if err == nil && repair && len(salvaged.Faults)+len(result.Damage) > 0 {
		result, err = e.repair(ctx, meter, salvaged)
	}
	if err = errors.Join(err, e.closeSalvaged(salvaged)); err != nil {
		return result, err
	}

	if salvaged.Doubtful {
		result.Damage = append(result.Damage, Damage{Problem: "the log of turns is affected, so some turns may be missing or out of date"})
	}
	// A file is healed if nothing was lost with it.
	healed := result.Repaired && !slices.ContainsFunc(result.Damage, func(d Damage) bool { return !d.Healed })
	for _, fault := range slices.Backward(salvaged.Faults) {
		result.Damage = slices.Insert(result.Damage, 0, Damage{Problem: problem(fault), Healed: healed})
	}
	if result.Repaired {
		again, err := e.check(ctx, meter)
		result.Turns, result.Blobs, result.Repaired = again.Turns, again.Blobs, len(again.Damage) == 0
		return result, err
	}
	return result, nil
}

// openSalvaged puts a salvage in the store's place. It holds the lock meanwhile,
// so that no reader opens the store a second time.
func (e *Engine) openSalvaged() (*cas.Salvaged, error) {
	e.storeMu.Lock()
	defer e.storeMu.Unlock()
	if e.store != nil {
		_ = e.store.Close() // whatever this cannot write, the salvage finds missing
	}
	e.store, e.paths = nil, nil
	salvaged, err := cas.Salvage(e.ws.StoreDir(), cas.Options{Step: e.options.Step})
	if err == nil {
		e.store = salvaged.Store
	}
	return salvaged, err
}

// closeSalvaged makes the next operation find the store as it is on disk.
func (e *Engine) closeSalvaged(salvaged *cas.Salvaged) error {
	e.storeMu.Lock()
	defer e.storeMu.Unlock()
	e.trees.clear()
	e.store, e.paths = nil, nil
	if err := salvaged.Close(); !is[*cas.NoSpaceError](err) {
		return err
	}
	return nil // what was committed is durable
}

func problem(err error) string {
	return strings.NewReplacer(cas.ErrDamaged.Error()+": its ", "the store's ", cas.ErrDamaged.Error()+": ", "", "\n", "; ").Replace(err.Error())
}
