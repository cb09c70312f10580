package objects

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/wire"
)

// Entry is a named node.
type Entry struct {
	Name string
	Node
}

// Tree is one directory: its entries in the byte order of their names. A Tree
// is never changed once it has been handed on.
type Tree []Entry

const treeTag = "tree"

// EmptyTree returns the ID of a directory with nothing in it.
func EmptyTree() cas.ID { return cas.Sum(Tree(nil).Encode()) }

// Encode returns the tree's bytes.
func (t Tree) Encode() []byte { return AppendTree(make([]byte, 0, 8+56*len(t)), t) }

// AppendTree appends a tree's encoding.
func AppendTree(dst []byte, t Tree) []byte {
	return wire.AppendList(append(dst, treeTag...), t, func(dst []byte, e Entry) []byte {
		return AppendNode(wire.AppendString(dst, e.Name), e.Node)
	})
}

// DecodeTree refuses names that are unsafe, repeated or out of order.
func DecodeTree(data []byte) (Tree, error) {
	r := wire.NewReader(data)
	tree := ReadTree(r)
	return tree, r.Close()
}

// ReadTree reads what [AppendTree] wrote.
func ReadTree(r *wire.Reader) Tree {
	r.Require(r.Take(len(treeTag)) == treeTag)
	last := ""
	return wire.List(r, func(r *wire.Reader) Entry {
		e := Entry{r.Text(), ReadNode(r)}
		r.Require(e.Name > last && ValidName(e.Name) && e.Kind != Absent)
		last = e.Name
		return e
	})
}

// Index returns where name is, or where it would be.
func (t Tree) Index(name string) (int, bool) {
	return slices.BinarySearchFunc(t, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
}

// Get returns the node of that name, which may be absent.
func (t Tree) Get(name string) Node {
	if i, found := t.Index(name); found {
		return t[i].Node
	}
	return Node{}
}

// Trees finds trees by ID.
type Trees interface {
	Tree(cas.ID) (Tree, error)
}

// children returns what is beneath a node at path.
func children(trees Trees, path string, n Node) (Tree, error) {
	if n.Kind != Dir {
		return nil, nil
	}
	if strings.Count(path, "/") > MaxDepth {
		return nil, fmt.Errorf("%w: a tree is over %d directories deep", cas.ErrDamaged, MaxDepth)
	}
	tree, err := trees.Tree(n.ID)
	if err != nil {
		return nil, fmt.Errorf("read directory %q: %w", "./"+path, err)
	}
	return tree, nil
}

// Root returns the node of a root tree.
func Root(id cas.ID) Node { return Node{Kind: Dir, ID: id} }

// Lookup returns the node at path. Beneath a mark it returns that mark.
func Lookup(trees Trees, root cas.ID, path string) (Node, error) {
	node, end := Root(root), 0
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || node.Kind == Uncovered {
			break
		}
		tree, err := children(trees, path[:max(end-1, 0)], node)
		if err != nil {
			return Node{}, err
		}
		node, end = tree.Get(name), end+len(name)+1
	}
	return node, nil
}
