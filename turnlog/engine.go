package turnlog

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/space"
	"github.com/undo-engine/undo/turnlog/workspace"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// Options are the choices of [Open]. The zero value suits most programs.
type Options struct {
	// Resident suits an engine that stays open. It watches the workspace, and
	// finishes a scan that its caller has given up on, for the next to build on.
	// Only the end of Open's context stops such a scan.
	Resident bool
	// GiveUp is asked while another process holds the store. If it says yes,
	// Open returns [ErrGaveUp].
	GiveUp func() bool
	// Now replaces the clock that dates turns.
	Now func() time.Time
	// Step is called before each step whose order matters, so that a test can
	// crash or meddle there.
	Step func(name string)
}

// Engine is a [Service] that runs in this process. It is safe for concurrent use.
type Engine struct {
	ws      workspace.Workspace
	options Options
	lock    *flock.Flock
	trees   treeCache

	life context.Context
	end  context.CancelFunc

	storeMu sync.Mutex
	store   *cas.Store // opened on first use
	// storeDir is held open, so that no other directory can get its inode.
	storeDir atomic.Pointer[os.File]
	closed   atomic.Bool

	reclaimDue atomic.Bool

	// job names what holds work, which in turn guards everything below it.
	// Operations that only read history need neither.
	job  atomic.Pointer[string]
	work chan struct{}

	files     *worktree.Worktree
	resumed   bool
	rehearsed *rehearsal
	savedAt   time.Time  // of the stat cache, by Upkeep
	paths     *pathRules // loaded on first use
}

var _ Service = (*Engine)(nil)

// Open waits until no other process holds the workspace's store. It creates
// nothing in the store; the first turn does.
func Open(ctx context.Context, ws workspace.Workspace, options Options) (*Engine, error) {
	lock, err := lockStore(ctx, ws, options.GiveUp)
	if errors.Is(err, ErrGaveUp) {
		return nil, err
	} else if err != nil {
		return nil, explain(ws, err)
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Step == nil {
		options.Step = func(string) {}
	}
	e := &Engine{ws: ws, options: options, lock: lock, work: make(chan struct{}, 1), files: worktree.New(ws.Root)}
	if options.Resident {
		e.files.Watch()
	} else {
		ctx = context.WithoutCancel(ctx)
	}
	e.life, e.end = context.WithCancel(ctx)
	return e, nil
}

// Close waits for a restore that has begun writing, stops all other work and
// releases the store.
func (e *Engine) Close() error {
	if e.closed.Swap(true) {
		return nil
	}
	e.end()
	e.work <- struct{}{}
	defer e.files.Close()
	defer e.storeDir.Load().Close()
	if e.Displaced() {
		// Badger would flush by path, into whatever is there now.
		return explain(e.ws, e.lock.Close())
	}
	var saving sync.WaitGroup
	if e.store != nil && e.ws.HasStore() {
		// Both only save time later, so neither may fail a command that is done.
		epoch := e.store.Epoch()
		saving.Go(func() { _ = e.saveStatCache(epoch) })
		_ = e.store.Tidy(context.Background())
	}
	err := e.closeStore()
	saving.Wait()
	return explain(e.ws, errors.Join(err, e.lock.Close()))
}

func (e *Engine) openStore(writable bool) (_ *cas.Store, err error) {
	e.storeMu.Lock()
	defer e.storeMu.Unlock()
	if e.store != nil && e.options.Resident {
		return e.store, e.store.Recheck()
	} else if e.store != nil {
		return e.store, nil
	}
	if e.life.Err() != nil {
		return nil, errClosed
	}
	options := cas.Options{Writable: writable || e.options.Resident, Step: e.options.Step}
	e.store, err = cas.Open(e.ws.StoreDir(), options)
	if _, full := errors.AsType[*cas.NoSpaceError](err); full && options.Writable {
		options.Writable = false // reading needs no room
		e.store, err = cas.Open(e.ws.StoreDir(), options)
	}
	e.holdStoreDir()
	return e.store, err
}

func (e *Engine) holdStoreDir() {
	if e.storeDir.Load() != nil {
		return
	}
	if dir, err := os.Open(e.ws.StoreDir()); err == nil && !e.storeDir.CompareAndSwap(nil, dir) {
		_ = dir.Close()
	}
}

// Displaced reports whether the store has been removed or replaced under the
// engine, which must then be closed.
func (e *Engine) Displaced() bool {
	dir := e.storeDir.Load()
	if dir == nil {
		return false
	}
	held, heldErr := dir.Stat()
	now, err := os.Stat(e.ws.StoreDir())
	return heldErr != nil || err != nil || !os.SameFile(held, now)
}

func (e *Engine) closeStore() (err error) {
	e.storeMu.Lock()
	defer e.storeMu.Unlock()
	if e.store != nil {
		err = e.store.Close()
	}
	e.store = nil
	// Whatever was committed is durable, and the next open picks it up.
	if _, full := errors.AsType[*cas.NoSpaceError](err); full {
		return nil
	}
	return err
}

var errClosed = errors.New("the engine is closed")

// acquire takes the right to scan and to write. The caller must release it.
func (e *Engine) acquire(ctx context.Context, job string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case e.work <- struct{}{}:
		e.job.Store(&job)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-e.life.Done():
		return errClosed
	}
}

func (e *Engine) release() { <-e.work }

// Watching returns the number of watched directories, or why every scan stats
// every file.
func (e *Engine) Watching() (directories int, polling string) { return e.files.Watching() }

func (e *Engine) statCacheFile() string { return filepath.Join(e.ws.StoreDir(), "statcache") }

func (e *Engine) saveStatCache(epoch string) error {
	if !e.files.Unsaved() {
		return nil
	}
	// The last room is for Badger, which may be closing meanwhile and would die without it.
	if free, err := space.Free(e.ws.StoreDir()); err != nil || free.Bytes < cas.Spare.Bytes || free.Inodes < cas.Spare.Inodes {
		return err
	}
	return e.files.SaveStatCache(e.statCacheFile(), epoch)
}
