package turnlog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// refusal is a step that a way back leaves out itself.
type refusal struct {
	action Action
	reason string
	// needs is the option that would include it, if one would.
	needs string
	// harmless is set if leaving it out is what the person asked for.
	harmless bool
}

func (r *refusal) Error() string { return r.reason }

// report describes the steps, as planned or as taken.
func (r *restoration) report(steps []*worktree.Step) RestoreResult {
	result := RestoreResult{Files: []RestoredFile{}}
	// A directory is left to its entries to speak for, where one does.
	spokenFor, heldUp := make(map[string]bool), make(map[string]bool)
	for _, step := range steps {
		dir, _ := objects.Split(step.Path)
		spokenFor[dir], heldUp[dir] = true, heldUp[dir] || step.Err != nil
	}
	for _, step := range steps {
		if step.Implied && (step.Err == nil && spokenFor[step.Path] || heldUp[step.Path]) {
			continue
		}
		file, incomplete := r.describeStep(step)
		result.Files, result.Incomplete = append(result.Files, file), result.Incomplete || incomplete
	}
	for _, target := range r.targets {
		result.Targets = append(result.Targets, r.describe(target))
	}
	result.NotCovered, result.NotCoveredTotal = r.notCovered(r.unknown, r.only)
	return result
}

func (r *restoration) describeStep(step *worktree.Step) (file RestoredFile, incomplete bool) {
	file = RestoredFile{Path: step.Path, Dir: step.Want.Kind == objects.Dir || step.Want.Kind == objects.Absent && step.Live.Kind == objects.Dir}
	if step.Err != nil {
		file.Reason = strings.ReplaceAll(step.Err.Error(), "\n", "; ")
	}
	refused, isRefusal := errors.AsType[*refusal](step.Err)
	switch err := step.Err; {
	case err == nil && step.Want.Kind == objects.Absent:
		file.Action = Deleted
	case err == nil && r.merged[step.Path]:
		file.Action = Merged
	case err == nil:
		file.Action = Restored
	case isRefusal:
		file.Action, file.Needs, incomplete = refused.action, refused.needs, !refused.harmless
	case errors.Is(err, worktree.ErrLink):
		// A link itself is never expected back, but a regular file is.
		file.Action = Skipped
		incomplete = step.Want.Kind == objects.File || step.Want.Kind == objects.Absent && step.Live.Kind == objects.File
	case errors.Is(err, worktree.ErrNotCovered):
		file.Action, incomplete = Skipped, step.Want.Kind == objects.File
	case errors.Is(err, worktree.ErrNotEmpty):
		file.Action = Skipped
	case errors.Is(err, worktree.ErrInTheWay), errors.Is(err, worktree.ErrChanged):
		file.Action, incomplete = Conflict, true
	default:
		file.Action, incomplete = Failed, true
	}
	return file, incomplete
}

// preview is the result of a dry run.
func (r *restoration) preview() (RestoreResult, error) {
	steps := r.plan.Steps()
	result := r.report(steps)
	result.DryRun = true
	err := parallel.For(r.ctx, len(result.Files), byNeighbours, func(_ context.Context, i int) error {
		file := &result.Files[i]
		if !file.Action.Wrote() {
			return nil
		}
		at, _ := slices.BinarySearchFunc(steps, file.Path, func(s *worktree.Step, path string) int { return strings.Compare(s.Path, path) })
		step := steps[at]
		diff, err := compare(objects.Change{Path: step.Path, Before: step.Live, After: step.Want}, r.engine.files.ReadFile,
			func(path string, want objects.Node) ([]byte, error) {
				if step.Content != nil {
					return step.Content, nil
				}
				return r.content(path, want, step.Live)
			}, true)
		if file.LineCounts = diff.LineCounts; errors.Is(err, worktree.ErrChanged) {
			return nil // the counts are only a guide
		}
		return err
	})
	if err != nil {
		return RestoreResult{}, err
	}
	head, planned := r.state.Head, outcomes(steps)
	if r.giveUpIfStuck(planned, result, head); r.aside {
		head = r.moveTo
	}
	err = r.complete(&result, head, planned)
	result.Notices = r.notices
	return result, err
}

// content reads a version of a file: from the disk if it is the live one, which
// may not be in the store yet.
func (r *restoration) content(path string, version, live objects.Node) ([]byte, error) {
	if live.Kind == objects.File && live.ID == version.ID {
		return r.engine.files.ReadFile(path, version)
	}
	return r.stored(path, version)
}

// complete adds what depends on the changes that were, or would be, applied.
func (r *restoration) complete(result *RestoreResult, head int, applied []objects.Change) error {
	if len(applied) > 0 {
		r.warnOfGit()
	}
	counted, err := r.countedHead(head)
	if result.Head = counted.Number; err != nil || !r.isCheckout {
		return err
	}
	result.TookBack, err = r.othersWork(applied)
	return err
}

// warnOfGit tells of commits that the files no longer match. A revert keeps later
// work, so there only its own turns' commits matter.
func (r *restoration) warnOfGit() {
	then, now := r.since.GitHead, r.state.Seen.GitHead
	if then != "" && now == "" && !r.live.IsRepo("") {
		r.warn("The git repository that was here is gone. undo does not record .git, so only the files come back.")
		return
	}
	committed := slices.ContainsFunc(r.targets, func(t objects.Turn) bool { return t.Base.GitHead != t.End.GitHead })
	if then != now && now != "" && (committed || r.isCheckout) {
		r.warn("git's HEAD has moved since then (from %.10s to %.10s). undo never touches .git, so the commits stay.", cmp.Or(then, "none"), now)
	}
}
