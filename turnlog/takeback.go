package turnlog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/objects/lines"
	"github.com/undo-engine/undo/refs"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// reversal is what a revert or redo is allowed.
type reversal struct{ force, unsure, outside bool }

// takeBack plans to reverse the targets' changes, given oldest first, and to
// keep all else.
func (r *restoration) takeBack(changes []objects.Change, may reversal) error {
	r.since = r.state.Seen
	if len(r.targets) == 0 {
		return nil
	}
	oldest := r.targets[len(r.targets)-1]
	r.since, r.overtaken = oldest.Base, slices.Clone(r.targets)
	for turn, err := range refs.Ancestry(r, r.state.Head) {
		if err != nil {
			return err
		}
		if turn.Number < oldest.Number && turn.End.Time <= oldest.Base.Time {
			break
		}
		if !r.isTarget(turn) {
			r.overtaken = append(r.overtaken, turn)
		}
	}

	var paths []string
	byPath := make(map[string][]objects.Change)
	for _, c := range changes {
		if byPath[c.Path] == nil {
			paths = append(paths, c.Path)
		}
		byPath[c.Path] = append(byPath[c.Path], c)
	}
	blame := blame{restoration: r}
	for _, path := range paths {
		step, err := r.reverse(path, byPath[path], may, &blame)
		if err == nil && step != nil {
			err = r.plan.Add(r.ctx, step)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) isTarget(turn objects.Turn) bool {
	_, found := slices.BinarySearchFunc(r.targets, turn.Number, func(t objects.Turn, number int) int { return number - t.Number })
	return found
}

// reverse returns the step for one path, or nil if it needs none.
func (r *restoration) reverse(path string, changes []objects.Change, may reversal, blame *blame) (*worktree.Step, error) {
	// History begins where the path became covered.
	for changes[0].Before.Kind == objects.Uncovered {
		if len(changes) == 1 {
			r.unknown = append(r.unknown, objects.Entry{Name: path, Node: changes[0].Before})
			return nil, nil
		}
		changes = changes[1:]
	}
	first, live := changes[0], r.live.Lookup(path)
	if first.Outside() {
		var err error
		if live, err = r.engine.files.Probe(r.ctx, path, r.settings.MaxFileSize, worktree.HashOnly{}); err != nil {
			return nil, err
		}
	}
	step := &worktree.Step{Path: path, Live: live, Want: first.Before}
	step.Implied = first.Implied && (live.Kind == objects.Absent || live.Kind == objects.Dir)
	switch {
	case live == first.Before, live.Kind == objects.Uncovered && first.Before.Kind == objects.Absent && !first.Visible():
		return nil, nil
	case live.Kind == objects.Uncovered:
		return step, nil
	case first.Outside() && !may.outside:
		step.Err = &refusal{action: Skipped, reason: "it is outside the workspace", needs: "outside"}
	case !may.unsure && !step.Implied && slices.ContainsFunc(changes, func(c objects.Change) bool { return c.Unsure }):
		step.Err = &refusal{action: Skipped, reason: "it may be somebody else's change", needs: "unsure"}
	case step.Implied && first.Unsure && !may.unsure:
		return nil, nil // an entry that does go back makes its own directory
	case !may.force:
		return r.merge(step, changes, blame)
	}
	return step, nil
}

// version is a file's state, with its content if a merge made that.
type version struct {
	objects.Node
	content []byte
}

// clash is a change that cannot be reversed without losing later work.
type clash struct{ what string }

func (c *clash) Error() string { return c.what }

// merge sets the step's wanted state by reversing the changes, newest first.
func (r *restoration) merge(step *worktree.Step, changes []objects.Change, blame *blame) (*worktree.Step, error) {
	// Changes that follow on from each other are reversed as one, which gets
	// past their own overlaps. If some were already taken back, they are not.
	joined := joinRuns(changes)
	result, err := r.reverseAll(step, joined)
	if is[*clash](err) && len(joined) < len(changes) {
		if stepwise, stepErr := r.reverseAll(step, changes); stepErr == nil {
			result, err = stepwise, nil
		}
	}
	switch {
	case is[*clash](err) && (step.Live.Kind == objects.Symlink || step.Want.Kind == objects.Symlink):
		// The plan leaves links alone anyway, and says so.
	case is[*clash](err):
		who, blameErr := blame.of(step.Path)
		step.Err = &refusal{action: Conflict, reason: err.Error() + who, needs: "force"}
		return step, blameErr
	case errors.Is(err, cas.ErrDamaged), errors.Is(err, worktree.ErrChanged):
		step.Err = err
	case err != nil:
		return nil, err
	default:
		r.merged[step.Path] = result.Kind == objects.File && result.ID != step.Want.ID
		step.Want, step.Content = result.Node, result.content
	}
	return step, nil
}

func joinRuns(changes []objects.Change) (joined []objects.Change) {
	for _, c := range changes {
		if last := len(joined) - 1; last >= 0 &&
			(joined[last].After == c.Before || joined[last].After.Kind == objects.Uncovered && c.Before.Kind == objects.Uncovered) {
			joined[last].After = c.After
		} else {
			joined = append(joined, c)
		}
	}
	return joined
}

func (r *restoration) reverseAll(step *worktree.Step, changes []objects.Change) (current version, err error) {
	current.Node = step.Live
	for _, c := range slices.Backward(changes) {
		if current, err = r.reverseOne(step, current, c); err != nil {
			break
		}
	}
	return current, err
}

func (r *restoration) reverseOne(step *worktree.Step, current version, c objects.Change) (version, error) {
	before, after := c.Before, c.After
	switch {
	case before == after, current.Node == before, before.Kind == objects.Uncovered:
		return current, nil
	case current.Node == after, current.Kind == objects.Absent && after.Kind == objects.Uncovered:
		return version{Node: before}, nil
	case current.Kind == objects.Dir && before.Kind == objects.Dir, current.Kind == objects.Absent && after.Kind == objects.Dir && before.Kind == objects.Dir:
		return current, nil // a later mode, or a later deletion, stands
	case current.Kind == objects.Dir && after.Kind == objects.Dir:
		return version{Node: before}, nil // its entries decide whether it can go
	case after.Kind == objects.Uncovered:
		return current, &clash{"it was not covered when the turn ended, and differs now"}
	case current.Kind == objects.Absent:
		return current, &clash{"it was deleted later"}
	case after.Kind == objects.Absent:
		return current, &clash{"it was made again later"}
	case current.Kind != objects.File || after.Kind != objects.File || before.Kind != objects.File:
		return current, &clash{"it was changed later"}
	}

	merged := current
	if current.Mode == after.Mode {
		merged.Mode = before.Mode
	}
	switch {
	case before.ID == after.ID, current.ID == before.ID:
		return merged, nil
	case current.ID == after.ID:
		merged.ID, merged.Size, merged.content = before.ID, before.Size, nil
		return merged, nil
	}
	content, err := r.mergeLines(step, current, before, after)
	merged.ID, merged.Size, merged.content = cas.Sum(content), int64(len(content)), content
	return merged, err
}

func (r *restoration) mergeLines(step *worktree.Step, current version, before, after objects.Node) ([]byte, error) {
	versions := []version{{Node: after}, current, {Node: before}}
	for i := range versions {
		v := &versions[i]
		if v.Size > lines.MaxSize {
			return nil, &clash{"it is too large to merge, and was changed later"}
		}
		if v.content == nil {
			var err error
			if v.content, err = r.content(step.Path, v.Node, step.Live); err != nil {
				return nil, err
			}
		}
		if lines.IsBinary(v.content) {
			return nil, &clash{"it is binary, and was changed later"}
		}
	}
	merged, clashes := lines.Merge(versions[0].content, versions[1].content, versions[2].content)
	if len(clashes) > 0 {
		return nil, &clash{describeLines(clashes) + " changed later"}
	}
	return append([]byte{}, merged...), nil
}

func describeLines(ranges []lines.Range) string {
	const shown = 5
	var parts []string
	for _, r := range ranges[:min(len(ranges), shown)] {
		if r.Last > r.First {
			parts = append(parts, fmt.Sprintf("%d-%d", r.First, r.Last))
		} else {
			parts = append(parts, fmt.Sprint(r.First))
		}
	}
	if len(ranges) > shown {
		parts = append(parts, "and more")
	}
	if len(ranges) == 1 && ranges[0].Last <= ranges[0].First {
		return "line " + parts[0] + " was"
	}
	return "lines " + strings.Join(parts, ", ") + " were"
}
