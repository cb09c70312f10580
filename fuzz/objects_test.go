package fuzz_test

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

func everyKindOfNode() []objects.Node {
	return []objects.Node{
		{Kind: objects.File, Mode: 0o4755, Size: 300, ID: cas.Sum(nil)}, {Kind: objects.Dir, Mode: 0o755, ID: objects.EmptyTree()},
		{Kind: objects.Symlink, Target: "../x"}, objects.Mark(objects.TooBig, true),
	}
}

// staysInside is the test's own idea of a path that a restore may write.
func staysInside(p string) bool {
	return p != "" && p != "." && p == path.Clean("/" + p)[1:] && !strings.Contains(p, "\x00") &&
		!slices.Contains(strings.Split(strings.ToLower(p), "/"), ".git")
}

func FuzzTree(f *testing.F) {
	for _, names := range [][]string{{}, {"a", "b", "c", "d"}, {"..."}, {".."}, {".GIT"}, {"a/b"}, {"b", "a"}, {"a", "a"}} {
		var tree objects.Tree
		for i, name := range names {
			tree = append(tree, objects.Entry{Name: name, Node: everyKindOfNode()[i]})
		}
		f.Add(tree.Encode())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tree, err := objects.DecodeTree(data)
		if err != nil {
			return
		}
		if again := tree.Encode(); !bytes.Equal(again, data) {
			t.Fatalf("%x is accepted, and encodes as %x", data, again)
		}
		for _, entry := range tree {
			if !staysInside(entry.Name) || strings.Contains(entry.Name, "/") || tree.Get(entry.Name) != entry.Node {
				t.Fatalf("the entry %q is accepted", entry.Name)
			}
		}
	})
}

func FuzzTurn(f *testing.F) {
	moment := objects.Moment{Tree: objects.EmptyTree(), Time: 1 << 60, GitHead: "abc"}
	f.Add(objects.Turn{Number: 1}.Encode())
	f.Add(objects.Turn{Number: 1, Parent: 1}.Encode())
	f.Add(objects.Turn{
		Number: 300, Parent: 7, Kind: objects.RedoTurn, Session: "s", Agent: "a", Key: "k", Label: "\xff", Tags: []string{"t"},
		Base: moment, End: moment, Changes: objects.ChangeList{ID: cas.Sum(nil), Visible: 2, Tally: objects.Tally{Added: 1, Unsure: 1}},
		Aside: true, MovedTo: 3, Partial: true, Reverts: []int{2, 1}, Affected: []string{"s"},
	}.Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		turn, err := objects.DecodeTurn(data)
		if err != nil {
			return
		}
		if again := turn.Encode(); !bytes.Equal(again, data) {
			t.Fatalf("%x is accepted, and encodes as %x", data, again)
		}
		if turn.Parent >= turn.Number || turn.HeadAfter() > turn.Number || turn.Kind.String() == "" {
			t.Fatalf("%+v is accepted", turn)
		}
	})
}

func FuzzChangeList(f *testing.F) {
	nodes := everyKindOfNode()
	for _, p := range []string{"a/b", "/outside/f", "a/../../b", "a/.git/config", "//a", ""} {
		f.Add(objects.EncodeChanges([]objects.Change{
			{Path: p, Before: nodes[0], After: nodes[2], Call: "c", Tool: "t", Unsure: true}, {Path: "d", After: nodes[1].Shallow(), Implied: true},
		}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		changes, err := objects.DecodeChanges(data)
		if err != nil {
			return
		}
		if again := objects.EncodeChanges(changes); !bytes.Equal(again, data) {
			t.Fatalf("%x is accepted, and encodes as %x", data, again)
		}
		for _, c := range changes {
			if !staysInside(strings.TrimPrefix(c.Path, "/")) {
				t.Fatalf("the path %q is accepted", c.Path)
			}
		}
		if list := objects.Summarize(cas.ID{}, changes); list.Added+list.Modified+list.Deleted > list.Visible {
			t.Fatalf("%+v sums up as %+v", changes, list)
		}
	})
}
