package turnlog

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
)

const (
	maxFiles = 1_000_000
	maxBytes = 20 << 30
	// surveyFiles is how far a refused scan of a home directory goes to name
	// its largest folders.
	surveyFiles = 100_000
	// retryWhole is how long a workspace that was too large stays narrowed
	// before a turn tries it whole again.
	retryWhole = int64(10 * time.Minute)
)

// look is how an operation scans.
type look struct {
	// whole refuses a workspace that is too large, rather than cover part of it.
	whole bool
	// retry is set where a narrowed workspace is worth another try.
	retry bool
	// statAll takes no watcher's word for the paths that statOnly selects.
	statAll  bool
	statOnly objects.Filter
	// yields is set for background work, which stops when its context ends.
	yields bool
}

// scan sets tx.live.
func (tx *txn) scan(how look) error {
	e := tx.engine
	options, err := tx.scanOptions(how)
	if err != nil {
		return err
	}
	if !options.Policy.Narrowed {
		tx.state.NarrowedAt = 0
	}
	// A large first write starts filling the store before it commits.
	hadStore := tx.writer == nil || tx.state.Last > 0 || e.ws.HasStore()
	if !hadStore {
		if err := e.ws.CreateStoreDir(); err != nil {
			return err
		}
	}
	ctx := tx.ctx
	if e.options.Resident && tx.writer != nil && !how.yields {
		ctx = e.life
	}
	if tx.live = tx.perform(options); tx.live == nil {
		tx.live, err = e.files.Scan(ctx, options)
	}
	if is[*worktree.TooLargeError](err) && !how.whole {
		options.Policy.Narrowed, tx.state.NarrowedAt = true, tx.now
		tx.live, err = e.files.Scan(ctx, options)
	}
	if err == nil && tx.live.Missing && tx.state.Last == 0 {
		err = usage("name an existing folder", "the workspace %q does not exist", e.ws.Root)
	}
	if err != nil && !hadStore && tx.writer.Written() == 0 {
		// An empty store would make this directory the workspace of all below it.
		err = errors.Join(err, os.RemoveAll(e.ws.StoreDir()))
	}
	if err != nil {
		return err
	}
	tx.freshTrees = tx.live.Changed()
	tx.notices.Warnings = append(tx.notices.Warnings, tx.live.Warnings...)

	// What the scan saw after its caller left is no turn's beginning or end.
	if err := tx.ctx.Err(); err != nil && ctx != tx.ctx {
		return errors.Join(err, tx.write(nil))
	}
	return nil
}

func (tx *txn) scanOptions(how look) (worktree.ScanOptions, error) {
	rules, err := tx.pathRules()
	if err != nil {
		return worktree.ScanOptions{}, err
	}
	excluded := make(map[string]objects.Reason)
	for _, abs := range tx.neverRecorded() {
		if path, inside := tx.spell(abs); inside {
			excluded[path] = objects.Ignored
		}
	}
	for _, path := range rules.forgotten {
		if !filepath.IsAbs(path) {
			excluded[path] = objects.Forgotten
		}
	}
	policy := worktree.Policy{
		MaxFileSize: tx.settings.MaxFileSize, MaxFiles: maxFiles, MaxBytes: maxBytes, UserHome: tx.engine.ws.Home.User,
		Named: &rules.named, NamedOnly: tx.settings.OnlyToolWrites, Excluded: excluded, WasCovered: tx.wasCovered,
		Narrowed: tx.state.NarrowedAt != 0 && !how.whole && (!how.retry || tx.now-tx.state.NarrowedAt < retryWhole),
	}
	if tx.engine.ws.Unbounded() && !policy.NamedOnly {
		if policy.NamedOnly, policy.Refuse = !how.whole, how.whole; how.whole {
			policy.MaxFiles = surveyFiles
		}
	}
	return worktree.ScanOptions{Policy: policy, Sink: tx.sink, Meter: tx.meter, StatAll: how.statAll, StatOnly: how.statOnly}, nil
}

func (tx *txn) wasCovered(path string) bool {
	if tx.left.Tree.IsZero() {
		return false
	}
	node, err := objects.Lookup(tx.history, tx.left.Tree, path)
	return err == nil && node.Kind != objects.Absent && node.Kind != objects.Uncovered
}

// namedOnly reports whether a shell's writes may go unrecorded.
func (h *history) namedOnly() bool {
	return h.settings.OnlyToolWrites || h.engine.ws.Unbounded() || h.state.NarrowedAt != 0
}

// observe scans, moves state.Seen on, and returns what has changed since.
func (tx *txn) observe(how look) ([]objects.Change, error) {
	if err := tx.scan(how); err != nil {
		return nil, err
	}
	tx.state.Seen = objects.Moment{Tree: tx.live.ID(), Time: tx.now, GitHead: gitrepo.Head(tx.engine.ws.Root)}
	if root := &tx.state.Root; !tx.live.Missing {
		// An empty directory cannot be another project.
		if root.Identity != tx.live.Identity && root.Identity != (disk.Identity{}) && !tx.live.Empty() {
			root.Since = tx.now
		}
		root.Identity, root.Mode = tx.live.Identity, tx.live.Mode
	}
	if tx.state.Last == 0 {
		return nil, nil
	}
	changes, err := objects.Diff(tx, tx.left.Tree, tx.live.ID(), nil)
	return tx.dated(worthKeeping(changes)), err
}

func (tx *txn) dated(changes []objects.Change) []objects.Change {
	for i := range changes {
		changes[i].Time = tx.now
	}
	return changes
}

// worthKeeping drops the comings and goings of ignored files, of which one
// build can make thousands.
func worthKeeping(changes []objects.Change) []objects.Change {
	kept := changes[:0]
	for _, c := range changes {
		came := c.Before.Kind == objects.Absent && c.After.Kind == objects.Uncovered && c.After.Reason.Chosen()
		went := c.After.Kind == objects.Absent && c.Before.Kind == objects.Uncovered && c.Before.Reason.Chosen() && !c.Before.Folder
		if !came && !went {
			kept = append(kept, c)
		}
	}
	return kept
}
