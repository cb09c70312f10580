package fuzz_test

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/refs"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
	"github.com/undo-engine/undo/turnlog/worktree"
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

func FuzzRef(f *testing.F) {
	for _, text := range []string{"turn", "turn~2~", "14.2", "14..", "v1.0~3..", "key:a~b..", "key:a..~0", "007", "-x", "1~1073741823~"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := refs.Parse(text)
		if refs.CheckTag(text) == nil && ref != (refs.Ref{Tag: text}) {
			t.Fatalf("the tag %q reads as %#v, %v", text, ref, err)
		}
		if err != nil {
			if !errors.Is(err, refs.ErrSyntax) {
				t.Fatal(err)
			}
			return
		}
		if again, err := refs.Parse(ref.String()); err != nil || again != ref {
			t.Fatalf("%q reads as %#v, which prints as %q and then reads as %#v, %v", text, ref, ref, again, err)
		}
	})
}

type noMeter struct{}

func (noMeter) Stage(string, int) {}
func (noMeter) Add(int)           {}

func smallWorkspace(f *testing.F) string {
	root := workspace.Resolve(f.TempDir())
	if err := errors.Join(os.Mkdir(filepath.Join(root, "d"), 0o755), os.WriteFile(filepath.Join(root, "d", "f"), []byte("f"), 0o644)); err != nil {
		f.Fatal(err)
	}
	return root
}

// The input is a cache less its checksum, which would stop nearly every mutant.
func FuzzStatCache(f *testing.F) {
	root, file := smallWorkspace(f), filepath.Join(f.TempDir(), "statcache")
	options := worktree.ScanOptions{Policy: worktree.Policy{MaxFileSize: 9, MaxFiles: 9, MaxBytes: 9}, Sink: worktree.HashOnly{}, Meter: noMeter{}}
	first := worktree.New(root)
	scan, err := first.Scan(f.Context(), options)
	if err != nil {
		f.Fatal(err)
	}
	first.Accept(scan)
	err = first.SaveStatCache(file, "epoch")
	saved, readErr := os.ReadFile(file)
	if err = errors.Join(err, readErr); err != nil {
		f.Fatal(err)
	}
	genuine := saved[:len(saved)-len(cas.ID{})]
	f.Add(genuine)
	f.Fuzz(func(t *testing.T, body []byte) {
		sum := cas.Sum(body)
		data := slices.Concat(body, sum[:])
		if err := os.WriteFile(file, data, 0o600); err != nil {
			t.Fatal(err)
		}
		tree := worktree.New(root)
		tree.Resume(worktree.ReadStatCache(file), "epoch")
		if err := tree.SaveStatCache(file, "epoch"); err != nil {
			t.Fatal(err)
		}
		// A cache that was refused is not written again.
		if again, err := os.ReadFile(file); !bytes.Equal(again, data) && (err == nil || bytes.Equal(body, genuine)) {
			t.Fatalf("%x encodes as %x", data, again)
		}
		if _, err := tree.Scan(t.Context(), options); err != nil {
			t.Fatal(err)
		}
	})
}

// serveForFuzzing runs a resident in this process, so that its panic is the test's.
func serveForFuzzing(f *testing.F) (workspace.Workspace, turnlog.Service) {
	ws := workspace.Workspace{Home: workspace.Home{Dir: workspace.Resolve(f.TempDir())}, Root: smallWorkspace(f)}
	// No mutant may name, and so read or restore, a file of this machine.
	if err := os.WriteFile(ws.Home.ConfigFile(), []byte(`exclude = ["/"]`), 0o600); err != nil {
		f.Fatal(err)
	}
	served := make(chan error, 1)
	go func() { served <- resident.Serve(f.Context(), ws, turnlog.Options{}) }()
	for {
		service, err := resident.Connect(f.Context(), ws, resident.Options{Only: true})
		if errors.Is(err, resident.ErrAbsent) && len(served) == 0 {
			time.Sleep(time.Millisecond)
			continue
		} else if err == nil {
			_, err = service.Snapshot(f.Context(), turnlog.SnapshotRequest{})
		}
		if err != nil {
			f.Fatal(err)
		}
		f.Cleanup(func() {
			if err := errors.Join(service.Close(), <-served); err != nil {
				f.Error(err)
			}
		})
		return ws, service
	}
}

// The input follows the byte that announces a call.
func FuzzSocketMessage(f *testing.F) {
	for name, request := range map[string]any{
		"snapshot":   turnlog.SnapshotRequest{Label: "l", Tag: "t"},
		"begin":      turnlog.BeginRequest{Session: "s", Key: "k", Tools: true},
		"tool begin": turnlog.ToolRequest{Session: "s", Call: "c", Paths: []string{"d/f"}},
		"tool end":   turnlog.ToolRequest{Session: "s", Call: "c"},
		"tag":        turnlog.TagRequest{Name: "t", Ref: "1", Delete: true},
		"log":        turnlog.LogRequest{Limit: -1, All: true, Paths: []string{"d"}, Files: true},
		"diff":       turnlog.DiffRequest{From: "1", To: "turn~1"},
		"cat":        turnlog.CatRequest{Ref: "1", Path: "d/f"},
		"checkout":   turnlog.CheckoutRequest{Ref: "1", Paths: []string{"d"}},
		"revert":     turnlog.RevertRequest{Ref: "1..", Session: "s", DryRun: true},
		"gc":         turnlog.GCRequest{Max: 1, MaxSize: 1},
		"forget":     turnlog.ForgetRequest{Paths: []string{"x"}},
		"redo":       "a request of the wrong type",
		"unknown":    turnlog.EndRequest{},
	} {
		var message bytes.Buffer
		encoder := gob.NewEncoder(&message)
		if err := errors.Join(encoder.Encode(name), encoder.Encode(request)); err != nil {
			f.Fatal(err)
		}
		f.Add(message.Bytes())
	}
	f.Add([]byte("\xfc\x3f\xff\xff\xff")) // it claims a gigabyte
	ws, service := serveForFuzzing(f)
	f.Fuzz(func(t *testing.T, message []byte) {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: ws.RunFile("sock"), Net: "unix"})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		_, _ = conn.Write(append([]byte{'c'}, message...)) // it may hang up first
		// Hanging up would cancel a whole call, and only that ends a broken one.
		decoder := gob.NewDecoder(bytes.NewReader(message))
		nameErr, requestErr := decoder.DecodeValue(reflect.Value{}), decoder.DecodeValue(reflect.Value{})
		if nameErr != nil || requestErr != nil {
			_ = conn.CloseWrite()
		}
		answer, err := io.ReadAll(conn)
		if _, frames, _ := bytes.Cut(answer, []byte("\n")); len(frames) == 0 || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("the answer is %q, %v", answer, err)
		}
		if _, err := service.Log(t.Context(), turnlog.LogRequest{Limit: 1}); err != nil {
			t.Fatalf("afterwards: %v", err)
		}
	})
}
