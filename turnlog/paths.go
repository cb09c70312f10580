package turnlog

import (
	"path/filepath"
	"slices"

	"github.com/undo-engine/undo/cas/wire"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/workspace"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// pathRules is what history adds to the ignore files.
type pathRules struct {
	named worktree.PathSet
	// forgotten holds absolute paths too.
	forgotten objects.Filter
}

func (tx *txn) pathRules() (*pathRules, error) {
	if tx.engine.paths != nil {
		return tx.engine.paths, nil
	}
	rules := new(pathRules)
	named, err := tx.store.Records(namedPrefix)
	if err != nil {
		return nil, err
	}
	for _, record := range named {
		rules.named.Add(record.Key[len(namedPrefix):])
	}
	forgotten, err := readRecords(tx.store, forgottenPrefix, (*wire.Reader).Bool)
	if err != nil {
		return nil, err
	}
	for path := range forgotten {
		rules.forgotten = append(rules.forgotten, path)
	}
	tx.engine.paths = rules
	return rules, nil
}

// absolute places a request's path. It is not cleaned, since ".." after a link
// leads to the parent of the link's target.
func (h *history) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return h.engine.ws.Root + string(filepath.Separator) + path
}

// spell returns an absolute path as results and changes have it.
func (h *history) spell(abs string) (path string, inside bool) {
	if path, inside = workspace.Within(h.engine.ws.Root, abs); inside {
		return path, true
	}
	return filepath.ToSlash(abs), false
}

// filter reads a request's paths.
func (h *history) filter(paths []string) (objects.Filter, error) {
	var filter objects.Filter
	for _, path := range paths {
		// An unset shell variable must not stand for the whole workspace.
		if path == "" {
			return nil, usage(`"." is the current directory`, "a path is empty")
		}
		spelled, _ := h.spell(filepath.Clean(h.absolute(path)))
		filter = append(filter, spelled)
	}
	return filter, nil
}

// insideFilter is filter where a path outside the workspace is an error.
func (h *history) insideFilter(paths []string) (objects.Filter, error) {
	filter, err := h.filter(paths)
	if i := slices.IndexFunc(filter, filepath.IsAbs); i >= 0 {
		return nil, usage("only `undo revert --outside` reaches such a path", "%q is outside the workspace %q", filter[i], h.engine.ws.Root)
	}
	return filter, err
}

// neverRecorded lists absolute paths.
func (h *history) neverRecorded() []string {
	return append(slices.Clip(h.settings.Exclude), h.engine.ws.Home.Dir)
}
