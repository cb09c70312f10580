package objects

import (
	"maps"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cas"
)

// TreeStore finds and adds trees.
type TreeStore interface {
	Trees
	// PutTree adds a tree that is a new version of the tree like.
	PutTree(tree Tree, like cas.ID) (cas.ID, error)
}

// Edit returns the tree root with the given nodes, by path, put in. A directory
// that stays one keeps its entries. A path whose parent is not a directory
// afterwards is left out.
func Edit(store TreeStore, root cas.ID, nodes map[string]Node) (cas.ID, error) {
	return edit(store, "", root, nodes)
}

// edit takes paths relative to dir, whose tree is id, or zero if it is new.
func edit(store TreeStore, dir string, id cas.ID, nodes map[string]Node) (_ cas.ID, err error) {
	var old Tree
	if !id.IsZero() {
		if len(nodes) == 0 {
			return id, nil
		}
		if old, err = children(store, dir, Root(id)); err != nil {
			return cas.ID{}, err
		}
	}
	beneath := make(map[string]map[string]Node)
	for path, node := range nodes {
		name, rest, deeper := strings.Cut(path, "/")
		if beneath[name] == nil {
			beneath[name] = make(map[string]Node)
		}
		if deeper {
			beneath[name][rest] = node
		}
	}

	edited := make(Tree, 0, len(old)+len(beneath))
	rest := old
	for _, name := range slices.Sorted(maps.Keys(beneath)) {
		i, found := rest.Index(name)
		edited, rest = append(edited, rest[:i]...), rest[i:]
		var before Node
		if found {
			before, rest = rest[0].Node, rest[1:]
		}
		after, set := nodes[name]
		if !set {
			after = before
		}
		if after.Kind == Dir {
			if after.ID = (cas.ID{}); before.Kind == Dir {
				after.ID = before.ID
			}
			if after.ID, err = edit(store, Join(dir, name), after.ID, beneath[name]); err != nil {
				return cas.ID{}, err
			}
		}
		if after.Kind != Absent {
			edited = append(edited, Entry{name, after})
		}
	}
	if edited = append(edited, rest...); !id.IsZero() && slices.Equal(edited, old) {
		return id, nil
	}
	return store.PutTree(edited, id)
}
