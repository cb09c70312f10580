package objects_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

// forest holds encoded trees, and counts the reads.
type forest struct {
	trees map[cas.ID][]byte
	reads int
}

func newForest() *forest { return &forest{trees: make(map[cas.ID][]byte)} }

func (f *forest) Tree(id cas.ID) (objects.Tree, error) {
	if f.reads++; f.trees[id] == nil {
		return nil, cas.ErrDamaged
	}
	return objects.DecodeTree(f.trees[id])
}

func (f *forest) PutTree(tree objects.Tree, _ cas.ID) (cas.ID, error) {
	id := cas.Sum(tree.Encode())
	f.trees[id] = tree.Encode()
	return id, nil
}

// flat is a tree as a map from path to node.
type flat map[string]objects.Node

func (f *forest) plant(nodes flat) cas.ID { return f.plantDir(nodes, "") }

func (f *forest) plantDir(nodes flat, prefix string) cas.ID {
	var tree objects.Tree
	for _, path := range slices.Sorted(maps.Keys(nodes)) {
		if name, beneath := strings.CutPrefix(path, prefix); beneath && !strings.Contains(name, "/") {
			node := nodes[path]
			if node.Kind == objects.Dir {
				node.ID = f.plantDir(nodes, path+"/")
			}
			tree = append(tree, objects.Entry{Name: name, Node: node})
		}
	}
	id, _ := f.PutTree(tree, cas.ID{})
	return id
}

func file(content string) objects.Node {
	return objects.Node{Kind: objects.File, Mode: 0o644, Size: int64(len(content)), ID: cas.Sum([]byte(content))}
}

var (
	dir     = objects.Node{Kind: objects.Dir, Mode: 0o755}
	private = objects.Node{Kind: objects.Dir, Mode: 0o700}
	ignored = objects.Mark(objects.Ignored, true)
)

func (nodes flat) grow(random *rand.Rand, prefix string) flat {
	// "a-" and "a0" sort on either side of "a/".
	for _, name := range []string{"a", "a-", "a0"} {
		choices := []objects.Node{{}, file("1"), file("2"), {Kind: objects.Symlink, Target: "t"}, dir, dir, private}
		if node := choices[random.IntN(len(choices))]; node.Kind != objects.Absent {
			if nodes[prefix+name] = node; node.Kind == objects.Dir && len(prefix) < 6 {
				nodes.grow(random, prefix+name+"/")
			}
		}
	}
	return nodes
}

func TestDiffEditAndLookupAgreeWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		f, before, after := newForest(), flat{}.grow(random, ""), flat{}.grow(random, "")
		from, to := f.plant(before), f.plant(after)
		changes, err := objects.Diff(f, from, to, nil)
		if err != nil {
			t.Fatal(err)
		}
		edits := make(flat)
		for _, c := range changes {
			if c.Before != before[c.Path] || c.After != after[c.Path] || c.Before == c.After {
				t.Fatalf("got %+v between %v and %v", c, before, after)
			}
			for earlier := range edits {
				if objects.Under(earlier, c.Path) {
					t.Fatalf("%q comes after %q", c.Path, earlier)
				}
			}
			edits[c.Path] = c.After
		}
		if edited, err := objects.Edit(f, from, edits); err != nil || edited != to {
			t.Fatalf("%+v do not lead from %v to %v: %v", changes, before, after, err)
		}
		for path := range before {
			if node, err := objects.Lookup(f, to, path); err != nil || node.Shallow() != after[path] {
				t.Fatalf("%q of %v is %v, %v", path, after, node, err)
			}
		}
	}
}

func TestDiff(t *testing.T) {
	kinds := map[objects.Kind]string{objects.Absent: "absent", objects.File: "file", objects.Dir: "dir", objects.Uncovered: "mark"}
	for name, c := range map[string]struct {
		before, after flat
		only          objects.Filter
		want          string
	}{
		"what leaves coverage is not deleted": {flat{"d": dir, "d/f": file("1")}, flat{"d": ignored}, nil, "d dir>mark hidden, d/f file>mark hidden"},
		"what enters coverage is not added":   {flat{"d": ignored}, flat{"d": dir, "d/f": file("1")}, nil, "d mark>dir hidden"},
		"a file that grows too big is shown":  {flat{"f": file("1")}, flat{"f": objects.Mark(objects.TooBig, false)}, nil, "f file>mark"},
		"two marks are alike":                 {flat{"d": ignored}, flat{"d": objects.Mark(objects.Unreadable, true)}, nil, ""},
		"only an empty directory is shown":    {nil, flat{"d": dir, "d/e": dir}, nil, "d absent>dir hidden, d/e absent>dir"},
		"a filter takes whole names":          {nil, flat{"d": dir, "d/f": file("1"), "d/ff": file("1")}, objects.Filter{"d/f"}, "d/f absent>file"},
	} {
		f := newForest()
		changes, err := objects.Diff(f, f.plant(c.before), f.plant(c.after), c.only)
		var got []string
		for _, c := range changes {
			line := fmt.Sprintf("%s %s>%s", c.Path, kinds[c.Before.Kind], kinds[c.After.Kind])
			if !c.Visible() {
				line += " hidden"
			}
			got = append(got, line)
		}
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestEqualSubtreesAreNotRead(t *testing.T) {
	f := newForest()
	from := f.plant(flat{"d": dir, "d/f": file("1"), "f": file("1")})
	to, err := objects.Edit(f, from, flat{"f": file("2"), "d": private})
	changes, diffErr := objects.Diff(f, from, to, nil)
	if err != nil || diffErr != nil || len(changes) != 2 || f.reads != 3 {
		t.Errorf("got %+v, %v, %v after %d reads", changes, err, diffErr, f.reads)
	}
}

func TestBeneathAMark(t *testing.T) {
	f := newForest()
	root := f.plant(flat{"d": ignored, "f": file("1")})
	if node, err := objects.Lookup(f, root, "d/x/y"); err != nil || node != ignored {
		t.Errorf("got %v, %v; want the mark", node, err)
	}
	if edited, err := objects.Edit(f, root, flat{"d/x": file("1"), "f/x": file("1"), "new/x": file("1")}); err != nil || edited != root {
		t.Errorf("a path with no directory above it was put in: %v", err)
	}
}

func TestALostTreeIsNeverReadAsEmpty(t *testing.T) {
	f := newForest()
	root, empty := f.plant(flat{"d": dir, "d/f": file("1")}), f.plant(nil)
	delete(f.trees, f.plant(flat{"f": file("1")}))
	_, diffErr := objects.Diff(f, root, empty, nil)
	_, lookupErr := objects.Lookup(f, root, "d/f")
	_, editErr := objects.Edit(f, root, flat{"d/g": file("1")})
	for _, err := range []error{diffErr, lookupErr, editErr} {
		if !errors.Is(err, cas.ErrDamaged) || !strings.Contains(err.Error(), `"./d"`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestSharedSubtreesAreBounded(t *testing.T) {
	for levels, refused := range map[int]bool{16: false, 23: true, 100: true} {
		f, node := newForest(), file("1")
		for range levels {
			id, _ := f.PutTree(objects.Tree{{Name: "a", Node: node}, {Name: "b", Node: node}}, cas.ID{})
			node = objects.Root(id)
		}
		changes, err := objects.Diff(f, f.plant(nil), node.ID, nil)
		if errors.Is(err, cas.ErrDamaged) != refused || !refused && len(changes) != 2<<levels-2 {
			t.Errorf("%d levels: %d changes, %v", levels, len(changes), err)
		}
	}
}

func TestNetFoldsEachPath(t *testing.T) {
	got := objects.Net([]objects.Change{
		{Path: "temporary", After: file("1")}, {Path: "f", Before: file("1"), After: file("2")},
		{Path: "temporary", Before: file("1")}, {Path: "f", Before: file("2"), After: file("3"), Unsure: true},
	})
	if want := []objects.Change{{Path: "f", Before: file("1"), After: file("3"), Unsure: true}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
