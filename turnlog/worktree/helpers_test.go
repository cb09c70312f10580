package worktree_test

import (
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// memory is a sink that keeps what it is given.
type memory struct {
	mu    sync.Mutex
	blobs map[cas.ID][]byte
	puts  int
	// reading is called as a large file is read.
	reading func()
}

func (m *memory) Put(content []byte, _ cas.ID) (cas.ID, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id := cas.Sum(content)
	m.blobs[id], m.puts = append([]byte{}, content...), m.puts+1
	return id, nil
}

func (m *memory) PutStream(r io.Reader, _ cas.ID) (cas.ID, int64, error) {
	if m.reading != nil {
		m.reading()
	}
	content, err := io.ReadAll(r)
	id, _ := m.Put(content, cas.ID{})
	return id, int64(len(content)), err
}

func (m *memory) Tree(id cas.ID) (objects.Tree, error) { return objects.DecodeTree(m.blobs[id]) }

type noMeter struct{}

func (noMeter) Stage(string, int) {}
func (noMeter) Add(int)           {}

// rig is a workspace and a worktree on it.
type rig struct {
	*testing.T
	*worktree.Worktree
	root    string
	policy  worktree.Policy
	sink    *memory
	statAll bool
}

func newRig(t *testing.T) *rig {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	r := &rig{T: t, root: root, sink: &memory{blobs: map[cas.ID][]byte{}}}
	r.policy = worktree.Policy{MaxFileSize: 4 << 20, MaxFiles: 1e6, MaxBytes: 1 << 30, UserHome: t.TempDir(), Named: new(worktree.PathSet)}
	return r.fresh()
}

// fresh returns another worktree on the same files, which remembers nothing.
func (r *rig) fresh() *rig {
	other := *r
	other.Worktree = worktree.New(r.root)
	return &other
}

func (r *rig) watched() *rig {
	r.Watch()
	r.Cleanup(r.Close)
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) write(name, content string) {
	r.Helper()
	check(r.T, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	check(r.T, os.WriteFile(r.path(name), []byte(content), 0o644))
}

func (r *rig) options() worktree.ScanOptions {
	return worktree.ScanOptions{Policy: r.policy, Sink: r.sink, Meter: noMeter{}, StatAll: r.statAll}
}

func (r *rig) scan() *worktree.Snapshot {
	r.Helper()
	snapshot, err := r.Scan(r.Context(), r.options())
	check(r.T, err)
	r.Accept(snapshot)
	return snapshot
}

// agrees fails unless a scan finds what one from nothing finds.
func (r *rig) agrees(what string) {
	r.Helper()
	got, want := r.scan(), r.fresh().scan()
	if got.ID() != want.ID() {
		changes, _ := objects.Diff(r.sink, got.ID(), want.ID(), nil)
		r.Fatalf("%s: the scan missed %+v", what, changes)
	}
}

// files lists the covered files.
func (r *rig) files() (paths []string) {
	r.Helper()
	empty, _ := r.sink.Put(objects.Tree{}.Encode(), cas.ID{})
	changes, err := objects.Diff(r.sink, empty, r.scan().ID(), nil)
	check(r.T, err)
	for _, c := range changes {
		if c.After.Kind == objects.File {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
