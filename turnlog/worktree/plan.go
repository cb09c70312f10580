package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/objects"
)

// Why a step is left out, besides [ErrChanged] and plain failures.
var (
	ErrLink       = errors.New("undo leaves links alone")
	ErrNotCovered = errors.New("not covered now")
	ErrInTheWay   = errors.New("in the way")
	ErrNotEmpty   = errors.New("it holds other files")
)

// Step takes one path from its live state to a wanted one.
type Step struct {
	Path       string
	Live, Want objects.Node
	// Content is the wanted file's, if it has been loaded.
	Content []byte
	// Implied marks a directory that comes or goes for the sake of its entries.
	Implied bool
	// Err is why the step is left out, or how it failed.
	Err error

	// saved is the live file as it was read into the store.
	saved reading
	// cleared is set once the live entry is gone.
	cleared bool
}

// Outcome is what is at the path after the plan was applied.
func (s *Step) Outcome() objects.Node {
	switch {
	case s.Err == nil:
		return s.Want
	case s.cleared:
		return objects.Node{}
	}
	return s.Live
}

// clears reports whether the live entry must go before the wanted one can come.
func (s *Step) clears(kind objects.Kind) bool { return s.Live.Kind == kind && s.Want.Kind != kind }

// writes reports whether the step needs new content.
func (s *Step) writes() bool {
	return s.Want.Kind == objects.File && (s.Live.Kind != objects.File || s.Live.ID != s.Want.ID)
}

// Blobs is where a plan finds file contents.
type Blobs interface {
	Get(cas.ID) ([]byte, error)
	Copy(io.Writer, cas.ID) error
}

// Plan is a restore that has touched nothing yet. Add the wanted changes, then
// call [Plan.Check] and [Plan.Apply].
type Plan struct {
	// Former, if set, returns what was at a path in the state that is restored.
	// A directory that is made for its entries' sake takes its mode from there.
	Former func(path string) objects.Node

	tree  *Worktree
	live  *Snapshot
	blobs Blobs
	meter Meter
	steps map[string]*Step
}

// NewPlan starts a restore from the latest scan.
func (w *Worktree) NewPlan(live *Snapshot, blobs Blobs, meter Meter) *Plan {
	return &Plan{tree: w, live: live, blobs: blobs, meter: meter, steps: make(map[string]*Step)}
}

// Add plans a step, unless its path is as wanted already. Live may be a mark.
func (p *Plan) Add(ctx context.Context, step *Step) error {
	if step.Live.Kind == objects.Uncovered && step.Err == nil {
		// Nothing that is not covered is replaced, but it may need no replacing.
		found, err := p.tree.Probe(ctx, step.Path, step.Want.Size, HashOnly{})
		if err != nil {
			return err
		}
		if found == step.Want || found.Kind == objects.Dir && step.Want.Kind == objects.Dir {
			return nil
		} else if found.Kind == objects.Absent {
			step.Live = found
		}
	}
	if step.Want.Kind == objects.File && step.Want.Mode&setID != 0 && p.mayBeAStrangers(step.Path) {
		step.Want.Mode &^= setID &^ step.Live.Mode
	}
	switch {
	case step.Err != nil:
	case step.Live == step.Want:
		return nil
	case step.Want.Kind == objects.Symlink:
		step.Err = fmt.Errorf("was a symlink to %q; %w", step.Want.Target, ErrLink)
	case step.Live.Kind == objects.Symlink:
		step.Err = fmt.Errorf("is a symlink to %q; %w", step.Live.Target, ErrLink)
	case step.Live.Kind == objects.Uncovered:
		step.Err = fmt.Errorf("%w (%s)", ErrNotCovered, step.Live.Reason)
	}
	p.steps[step.Path] = step
	return nil
}

// setID are the bits that make a program run as its owner or group.
const setID = 0o6000

// mayBeAStrangers reports whether root, which gives a new file to the owner of
// its directory, could be giving it another user's file. Owners are not recorded.
func (p *Plan) mayBeAStrangers(path string) bool {
	const othersWrite = 0o022
	if os.Geteuid() != 0 {
		return false
	} else if top, _ := objects.SplitOutside(path); top != "" {
		return true
	}
	modes := p.live.Mode
	for dir, _ := objects.Split(path); dir != ""; dir, _ = objects.Split(dir) {
		modes |= p.live.Lookup(dir).Mode | p.former(dir).Mode
	}
	return modes&othersWrite != 0
}

func (p *Plan) former(path string) objects.Node {
	if top, _ := objects.SplitOutside(path); p.Former == nil || top != "" {
		return objects.Node{}
	}
	return p.Former(path)
}

// Steps returns every step in the order of paths, so parents come first.
func (p *Plan) Steps() []*Step {
	return slices.SortedFunc(maps.Values(p.steps), func(a, b *Step) int { return strings.Compare(a.Path, b.Path) })
}

// Check finds the steps that cannot be taken. It reads every wanted blob, and
// passes every file that would be replaced or deleted from the disk to the
// sink: once that is durable, nothing that Apply destroys is unsaved.
func (p *Plan) Check(ctx context.Context, sink Sink) error {
	steps := p.Steps()
	p.meter.Stage("checking", len(steps))
	var held atomic.Int64
	groups := byParent(steps, anyStep)
	err := parallel.For(ctx, len(groups), parallel.Split{}, func(ctx context.Context, i int) error {
		group := groups[i]
		defer p.meter.Add(len(group))
		for _, step := range group {
			if step.writes() && step.Content == nil {
				step.Err = p.verify(step, &held)
			}
		}
		return p.save(ctx, group, sink)
	})
	if err != nil {
		return err
	}
	p.keepOccupied(steps)
	for _, step := range steps {
		if step.Err == nil && step.Want.Kind != objects.Absent {
			parent, _ := parentOf(step.Path)
			step.Err = p.needDir(ctx, parent)
		}
	}
	return nil
}

// maxHeld is how much checked content is kept rather than read again.
const maxHeld = 64 << 20

func (p *Plan) verify(step *Step, held *atomic.Int64) (err error) {
	if step.Want.Size > cas.SmallBlob || held.Add(step.Want.Size) > maxHeld {
		return p.blobs.Copy(io.Discard, step.Want.ID)
	}
	content, err := p.blobs.Get(step.Want.ID)
	// A copy lets go of the pack that the content lies in.
	step.Content = append(make([]byte, 0, len(content)), content...)
	return err
}

func (p *Plan) save(ctx context.Context, siblings []*Step, sink Sink) error {
	files := slices.DeleteFunc(slices.Clone(siblings), func(s *Step) bool { return s.Err != nil || s.Live.Kind != objects.File })
	if len(files) == 0 {
		return nil
	}
	parent, _ := parentOf(files[0].Path)
	dir, err := p.tree.openDir(parent)
	if err != nil {
		failAll(files, ErrChanged)
		return nil
	}
	defer dir.Close()
	remote := !dir.IsLocal()
	for _, step := range files {
		_, name := parentOf(step.Path)
		step.saved, err = reader{ctx, sink, step.Live.Size, remote}.read(dir, name, cas.ID{})
		switch {
		case err != nil:
			return err
		case step.saved.Node != step.Live:
			step.Err = ErrChanged
		case step.saved.info.Linked:
			step.Err = fmt.Errorf("has several hard links; %w", ErrLink)
		}
	}
	return nil
}

// keepOccupied leaves out the removal of any directory that would not be empty.
func (p *Plan) keepOccupied(steps []*Step) {
	for _, step := range slices.Backward(steps) {
		if step.Err != nil || !step.clears(objects.Dir) {
			continue
		}
		_, dir := p.live.find(step.Path)
		occupied := dir == nil || dir.repo || slices.ContainsFunc(dir.tree, func(entry objects.Entry) bool {
			child := p.steps[objects.Join(step.Path, entry.Name)]
			return child == nil || child.Err != nil || child.Want.Kind != objects.Absent
		})
		if occupied && step.Want.Kind == objects.Absent {
			step.Err = ErrNotEmpty
		} else if occupied {
			step.Err = fmt.Errorf("a directory with other files is %w", ErrInTheWay)
		}
	}
}

// defaultDirMode is for a directory of which history has no mode.
const defaultDirMode = 0o755

// newDir returns a directory to make at path, no more open than it was.
func (p *Plan) newDir(path string) objects.Node {
	if former := p.former(path); former.Kind == objects.Dir {
		return former.Shallow()
	} else if top, _ := objects.SplitOutside(path); top != "" {
		return objects.Node{Kind: objects.Dir, Mode: ownerAll}
	}
	return objects.Node{Kind: objects.Dir, Mode: defaultDirMode}
}

// needDir makes sure that path will be a directory, planning it if it is absent.
func (p *Plan) needDir(ctx context.Context, path string) (err error) {
	if _, rest := objects.SplitOutside(path); rest == "" {
		return nil
	}
	step, node := p.steps[path], p.live.Lookup(path)
	if step != nil {
		node = step.Outcome()
	} else if top, _ := objects.SplitOutside(path); top != "" || node.Kind == objects.Uncovered {
		if node, err = p.tree.Probe(ctx, path, 0, HashOnly{}); err != nil {
			return err
		}
	}
	switch {
	case node.Kind == objects.Dir:
		return nil
	case node.Kind == objects.Symlink:
		return fmt.Errorf("%q is a symlink; %w", path, ErrLink)
	case node.Kind != objects.Absent:
		return fmt.Errorf("%q is %w", path, ErrInTheWay)
	case step != nil && step.Err != nil:
		return step.Err
	case step != nil && step.Live.Kind == objects.Dir:
		delete(p.steps, path)
		step.Err = ErrNotEmpty
	case step != nil:
		step.Want = p.newDir(path)
	default:
		p.steps[path] = &Step{Path: path, Want: p.newDir(path), Implied: true}
	}
	parent, _ := parentOf(path)
	if err = p.needDir(ctx, parent); err != nil && p.steps[path] != nil {
		p.steps[path].Err = err
	}
	return err
}
