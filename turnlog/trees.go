package turnlog

import (
	"sync"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

// cachedEntries bounds each generation of the tree cache, at about 4 MB.
const cachedEntries = 50_000

// treeCache holds the trees that were last used. A tree's being here says
// nothing of its being in the store.
type treeCache struct {
	mu           sync.Mutex
	young, older map[cas.ID]objects.Tree
	entries      int
}

func (c *treeCache) get(id cas.ID) (objects.Tree, bool) {
	c.mu.Lock()
	tree, young := c.young[id]
	old, found := c.older[id]
	c.mu.Unlock()
	if young || !found {
		return tree, young
	}
	c.add(id, old)
	return old, true
}

func (c *treeCache) add(id cas.ID, tree objects.Tree) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.entries > cachedEntries {
		c.young, c.older, c.entries = make(map[cas.ID]objects.Tree), c.young, 0
	}
	c.young[id] = tree
	c.entries += len(tree) + 1
}

func (c *treeCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.young, c.older = nil, nil
}

// Tree implements [objects.Trees].
func (h *history) Tree(id cas.ID) (objects.Tree, error) {
	if tree, found := h.freshTrees[id]; found {
		return tree, nil
	}
	if tree, found := h.engine.trees.get(id); found {
		return tree, nil
	}
	tree, err := decodeBlob(h.store, id, objects.DecodeTree)
	if err == nil {
		h.engine.trees.add(id, tree)
	}
	return tree, err
}

// PutTree implements [objects.TreeStore].
func (tx *txn) PutTree(tree objects.Tree, like cas.ID) (cas.ID, error) {
	id, err := tx.sink.Put(tree.Encode(), like)
	tx.freshTrees[id] = tree
	return id, err
}
