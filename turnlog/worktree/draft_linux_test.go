package worktree_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/undo-engine/undo/turnlog/worktree"
)

func (r *rig) draft() *worktree.Draft {
	r.Helper()
	draft, err := r.Draft(r.Context(), r.options())
	check(r.T, err)
	return draft
}

func TestAConfirmedDraftIsWhatAScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	r, outside, confirmed := newRig(t).watched(), filepath.Join(t.TempDir(), "moved"), 0
	r.scan()
	for step := range 600 {
		done := meddle(r, random, outside)
		draft := r.draft()
		if step%3 == 0 {
			done += ", then " + meddle(r, random, outside)
		}
		if snapshot := r.Confirm(t.Context(), draft, r.options()); snapshot != nil {
			if confirmed++; snapshot.ID() != r.fresh().scan().ID() {
				t.Fatalf("a wrong draft was confirmed after %s", done)
			}
			r.Accept(snapshot)
		} else {
			r.agrees(done)
		}
	}
	if confirmed < 400 {
		t.Errorf("only %d drafts were confirmed", confirmed)
	}
}

func TestChangesWithoutEventsSpoilADraft(t *testing.T) {
	r := newRig(t).watched()
	r.write(".git/HEAD", "ref: refs/heads/main\n")
	r.scan()
	r.write("db", "0000")
	file, err := os.OpenFile(r.path("db"), os.O_RDWR, 0)
	check(t, err)
	defer file.Close()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 4, syscall.PROT_WRITE, syscall.MAP_SHARED)
	check(t, err)
	defer func() { check(t, syscall.Munmap(mapped)) }()

	for _, change := range []struct {
		name string
		make func()
	}{
		{"a write through a memory map", func() { mapped[0] = '1' }},
		{"a lower limit", func() { r.policy.MaxFileSize = 3 }},
		{"a new rule of git's", func() { r.write(".git/info/exclude", "db") }},
	} {
		draft := r.draft()
		if r.Confirm(t.Context(), draft, r.options()) == nil {
			t.Fatalf("the draft was refused before %s", change.name)
		}
		if change.make(); r.Confirm(t.Context(), draft, r.options()) != nil {
			t.Errorf("the draft was confirmed after %s", change.name)
		}
	}
}

func TestMuchIsNotDrafted(t *testing.T) {
	r := newRig(t).watched()
	r.scan()
	for i := range 300 {
		r.write(fmt.Sprint("new/", i), "")
	}
	r.sink.puts = 0
	if _, err := r.Draft(t.Context(), r.options()); err == nil || r.sink.puts > 0 {
		t.Errorf("%d blobs were put: %v", r.sink.puts, err)
	}
	r.agrees("after a draft that was refused")
}
