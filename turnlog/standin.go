package turnlog

import (
	"maps"
	"slices"

	"github.com/undo-engine/undo/objects"
)

// standIns returns, in the order of paths, the paths that a state did not cover
// and that a tool named later, each as it was first captured after the state.
// A directory among them stands in for all beneath it.
func (h *history) standIns(state objects.Moment) ([]objects.Entry, error) {
	named, err := readRecords(h.store, namedPrefix, readCaptures)
	if err != nil {
		return nil, err
	}
	firsts := make(map[string]capture)
	for path, captures := range named {
		if i := slices.IndexFunc(captures, func(c capture) bool { return c.Time > state.Time }); i >= 0 {
			firsts[path] = captures[i]
		}
	}
	var standIns []objects.Entry
	for _, path := range slices.Sorted(maps.Keys(firsts)) {
		node, err := objects.Lookup(h, state.Tree, path)
		if err != nil {
			return nil, err
		}
		if node.Kind == objects.Uncovered && !capturedEarlierAbove(firsts, path) {
			standIns = append(standIns, objects.Entry{Name: path, Node: firsts[path].Node})
		}
	}
	return standIns, nil
}

func capturedEarlierAbove(firsts map[string]capture, path string) bool {
	for dir, _ := objects.Split(path); dir != ""; dir, _ = objects.Split(dir) {
		if above, found := firsts[dir]; found && above.Time <= firsts[path].Time {
			return true
		}
	}
	return false
}

// lookup returns the node at path in a state, or its stand-in.
func (h *history) lookup(state objects.Moment, path string) (objects.Node, error) {
	node, err := objects.Lookup(h, state.Tree, path)
	if err != nil || node.Kind != objects.Uncovered {
		return node, err
	}
	standIns, err := h.standIns(state)
	for _, standIn := range slices.Backward(standIns) {
		switch {
		case path == standIn.Name:
			return standIn.Node, nil
		case objects.Under(path, standIn.Name) && standIn.Kind == objects.Dir:
			return objects.Lookup(h, standIn.ID, path[len(standIn.Name)+1:])
		}
	}
	return node, err
}
