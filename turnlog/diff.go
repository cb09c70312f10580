package turnlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/objects/lines"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// Diff implements [Service].
func (e *Engine) Diff(ctx context.Context, req DiffRequest) (DiffResult, error) {
	switch {
	case req.Turn != "" && req.From+req.To != "":
		return DiffResult{}, usage("", "compare either a turn or two states")
	case req.Turn != "":
		return read(ctx, e, "diff", func(h *history) (DiffResult, error) { return h.diffTurn(ctx, req) })
	case req.To != "":
		return read(ctx, e, "diff", func(h *history) (DiffResult, error) {
			to, err := h.resolveState(req.To, req.Session)
			if err != nil {
				return DiffResult{}, err
			}
			return h.diffStates(ctx, req, to.Moment, h.stored)
		})
	}
	return transact(ctx, e, "diff", peeks, func(tx *txn) (DiffResult, error) {
		if _, err := tx.resolveState(req.From, req.Session); err != nil {
			return DiffResult{}, err
		}
		if err := tx.scan(look{}); err != nil {
			return DiffResult{}, err
		}
		return tx.diffStates(ctx, req, objects.Moment{Tree: tx.live.ID()}, e.files.ReadFile)
	})
}

// source reads the content of a file node.
type source func(path string, file objects.Node) ([]byte, error)

func (h *history) stored(path string, file objects.Node) ([]byte, error) {
	content, err := h.store.Get(file.ID)
	if err != nil {
		return nil, fmt.Errorf("read %q: %w", path, err)
	}
	return content, nil
}

func (h *history) diffTurn(ctx context.Context, req DiffRequest) (DiffResult, error) {
	turn, err := h.resolveTurn(req.Turn, req.Session)
	if err != nil {
		return DiffResult{}, err
	}
	filter, err := h.filter(req.Paths)
	if err != nil {
		return DiffResult{}, err
	}
	changes, err := h.changes(turn.Changes)
	if err != nil {
		return DiffResult{}, err
	}
	changes = slices.DeleteFunc(objects.Net(changes), func(c objects.Change) bool { return !filter.Selects(c.Path) })
	return h.render(ctx, changes, h.stored, req.Stat)
}

func (h *history) diffStates(ctx context.Context, req DiffRequest, to objects.Moment, after source) (DiffResult, error) {
	from, err := h.resolveState(req.From, req.Session)
	if err != nil {
		return DiffResult{}, err
	}
	filter, err := h.insideFilter(req.Paths)
	if err != nil {
		return DiffResult{}, err
	}
	changes, err := objects.Diff(h, from.Tree, to.Tree, filter)
	if err != nil {
		return DiffResult{}, err
	}
	return h.render(ctx, objects.Net(changes), after, req.Stat)
}

func (h *history) render(ctx context.Context, changes []objects.Change, after source, stat bool) (DiffResult, error) {
	slices.SortFunc(changes, func(a, b objects.Change) int { return strings.Compare(a.Path, b.Path) })
	files := make([]FileDiff, len(changes))
	err := parallel.For(ctx, len(changes), byNeighbours, func(_ context.Context, i int) (err error) {
		files[i], err = compare(changes[i], h.stored, after, stat)
		return err
	})
	return DiffResult{h.notices, files}, err
}

// byNeighbours keeps the files that share a pack on one core.
var byNeighbours = parallel.Split{Run: 32}

func compare(c objects.Change, before, after source, stat bool) (FileDiff, error) {
	diff := FileDiff{FileChange: describeChange(c)}
	old, err := side(c.Path, c.Before, before)
	if err != nil {
		return diff, err
	}
	current, err := side(c.Path, c.After, after)
	if errors.Is(err, worktree.ErrChanged) {
		return diff, failure("try again", "%q changed while it was being compared", c.Path)
	} else if err != nil {
		return diff, err
	}
	switch diff.Binary = (old.Binary || current.Binary) && c.Before.ID != c.After.ID; {
	case old.Mode == current.Mode && c.Before.ID == c.After.ID && c.Before.Target == c.After.Target:
		// A patch cannot tell of directories, or of modes but for the executable bit.
	case !stat:
		if c.Before.Kind == objects.File && c.Before.ID == c.After.ID {
			old, current = lines.Side{Mode: old.Mode}, lines.Side{Mode: current.Mode}
		}
		diff.Patch, diff.Insertions, diff.Deletions = lines.Patch(c.Path, old, current)
	case !diff.Binary:
		diff.Insertions, diff.Deletions = lines.Count(old.Content, current.Content)
	}
	return diff, nil
}

// The modes that a patch knows.
const (
	patchFile       = 0o100644
	patchExecutable = 0o100755
	patchSymlink    = 0o120000
)

func side(path string, node objects.Node, read source) (s lines.Side, err error) {
	switch node.Kind {
	case objects.Symlink:
		return lines.Side{Mode: patchSymlink, Content: []byte(node.Target)}, nil
	case objects.Uncovered:
		return lines.Side{Mode: patchFile, Binary: true}, nil
	case objects.File:
		if s.Mode = patchFile; node.Mode&0o100 != 0 {
			s.Mode = patchExecutable
		}
		if s.Binary = node.Size > lines.MaxSize; !s.Binary {
			s.Content, err = read(path, node)
			s.Binary = lines.IsBinary(s.Content)
		}
	}
	return s, err
}
