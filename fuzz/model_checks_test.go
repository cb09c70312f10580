package fuzz_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/undo-engine/undo/turnlog"
)

// A diskFile is a path as the file system has it.
type diskFile struct {
	fs.FileInfo
	content string
}

func (f diskFile) entry() entry {
	switch {
	case f.FileInfo == nil:
		return entry{}
	case f.IsDir():
		return entry{kind: directory}
	}
	lines := append(strings.Split(f.content, "\n"), "", "", "", "")
	return entry{regular, [3]string{lines[0], lines[2], lines[4]}, f.Mode()&0o100 != 0}
}

func (h *history) readDisk() map[string]diskFile {
	files := map[string]diskFile{}
	root := os.DirFS(h.ws.Root)
	h.must(fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := os.Lstat(filepath.Join(h.ws.Root, name))
		var content []byte
		if err == nil && !info.IsDir() {
			content, err = fs.ReadFile(root, name)
		}
		files[name] = diskFile{info, string(content)}
		return err
	}))
	return files
}

// restore runs a restore on the engine, and checks it against the plan that was
// made on the model m.
func (h *history) restore(m *model, p plan, dryRun bool, run func() (turnlog.RestoreResult, error)) {
	before := h.readDisk()
	result, err := run()
	h.must(err)
	h.note("\tthe engine reports %+v", result.Files)
	after := h.readDisk()
	for _, name := range p.undecided {
		p.wanted[name] = after[name].entry()
	}
	planned := m.disk.with(p.wanted)
	h.checkReport(result, m.disk, planned, p)
	if dryRun {
		h.checkDisk(before, after, m.disk)
		h.checkLog()
		return
	}
	if result.Turn == nil || result.Turn.Number != len(m.turns) {
		h.Fatalf("the restore's turn is %+v, want number %d", result.Turn, len(m.turns))
	}
	h.checkDisk(before, after, planned)

	replaced := state{}
	for name, e := range m.disk {
		if e.kind == regular && planned[name] != e {
			replaced[name] = e
		}
	}
	h.replaced[result.Turn.Number] = replaced
	h.checkStored(fmt.Sprint(result.Turn.Number, "~1"), replaced)

	h.model = m
	var listed []string
	for _, f := range result.Files {
		listed = append(listed, f.Path)
	}
	m.finish(p, planned, listed, result.Incomplete)
	if want := m.newestCounted(m.head); result.Head != want {
		h.Fatalf("the head is %d, want %d", result.Head, want)
	}
	h.checkLog()
}

// checkReport checks that a restore names each file that it writes or withholds.
func (h *history) checkReport(result turnlog.RestoreResult, before, after state, p plan) {
	actions := map[string]turnlog.Action{}
	for _, f := range result.Files {
		actions[f.Path] = f.Action
	}
	for _, name := range filePaths {
		isFile := before[name].kind == regular || after[name].kind == regular
		if isFile && !slices.Contains(p.undecided, name) && actions[name].Wrote() != (before[name] != after[name]) {
			h.Fatalf("%s is reported as %q; it was %v and should become %v", name, actions[name], before[name], after[name])
		}
	}
	for _, name := range p.withheld {
		if (actions[name] == "" || !result.Incomplete) && !slices.Contains(p.undecided, name) {
			h.Fatalf("%s cannot go back, but is reported as %q, with incomplete=%v", name, actions[name], result.Incomplete)
		}
	}
}

// checkDisk compares the disk with a state, and checks that the files which did
// not have to change were not touched.
func (h *history) checkDisk(before, disk map[string]diskFile, want state) {
	for name, e := range want {
		if _, exists := disk[name]; !exists {
			h.Fatalf("%s is missing, want %v", name, e)
		}
	}
	for name, f := range disk {
		e := want[name]
		if f.IsDir() && e.kind == directory {
			continue
		}
		if e.kind != regular || f.content != e.content(name) || e.executable != (f.Mode()&0o100 != 0) {
			h.Fatalf("%s is %v %q, want %v", name, f.Mode(), f.content, e)
		}
		if old, existed := before[name]; existed && old.content == f.content && old.Mode() == f.Mode() {
			if !os.SameFile(old.FileInfo, f.FileInfo) || !old.ModTime().Equal(f.ModTime()) {
				h.Fatalf("%s was rewritten with the same bytes", name)
			}
		}
	}
}

// checkStored reads files back from a recorded state.
func (h *history) checkStored(ref string, want state) {
	for _, name := range pathsOf(want) {
		if e := want[name]; e.kind == regular {
			var got strings.Builder
			_, err := h.engine().Cat(h.Context(), turnlog.CatRequest{Ref: ref, Path: name}, &got)
			if err != nil || got.String() != e.content(name) {
				h.Fatalf("cat %s %s gives %q and error %v, want %v", ref, name, got.String(), err, e)
			}
		}
	}
}

func (h *history) logAll() []turnlog.Turn {
	log, err := h.engine().Log(h.Context(), turnlog.LogRequest{All: true})
	h.must(err)
	return log.Turns
}

// checkLog compares the turns, their order and the changes that each owns.
func (h *history) checkLog() {
	m := h.model
	var got, want []string
	for _, t := range h.logAll() {
		got = append(got, fmt.Sprintf("%d %s %s", t.Number, t.Kind, t.Session))
	}
	for _, t := range slices.Backward(m.turns[1:]) {
		if !t.dropped {
			want = append(want, fmt.Sprintf("%d %s %s", t.number, t.kind, t.session))
		}
	}
	if !slices.Equal(got, want) {
		h.Fatalf("log --all lists %q, want %q", got, want)
	}
	for _, t := range m.turns[1:] {
		if !t.dropped {
			h.checkChanges(t.number)
		}
	}

	log, err := h.engine().Log(h.Context(), turnlog.LogRequest{})
	h.must(err)
	var numbers []int
	for _, t := range log.Turns {
		numbers = append(numbers, t.Number)
	}
	if want := m.counted(m.head); !slices.Equal(numbers, want) {
		h.Fatalf("log lists %v, want %v", numbers, want)
	}
}

// fileSteps returns the turn's steps that involve a file, by path and then by time.
func (t *turn) fileSteps() []step {
	steps := slices.DeleteFunc(slices.Clone(t.steps), func(s step) bool { return !s.involvesFile() })
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.path, b.path) })
	return steps
}

// checkChanges compares a turn's changes with its fileSteps, and returns them in that order.
func (h *history) checkChanges(number int) []turnlog.Change {
	shown, err := h.engine().Show(h.Context(), turnlog.ShowRequest{Ref: fmt.Sprint(number)})
	h.must(err)
	changes := slices.DeleteFunc(shown.Changes, func(c turnlog.Change) bool { return c.Type == "directory" && c.Status != "modified" })
	slices.SortStableFunc(changes, func(a, b turnlog.Change) int { return cmp.Compare(a.Path, b.Path) })
	var got, want []string
	for _, c := range changes {
		got = append(got, fmt.Sprintf("%s unsure=%v", c.Path, c.Unsure))
	}
	for _, s := range h.model.turns[number].fileSteps() {
		want = append(want, fmt.Sprintf("%s unsure=%v", s.path, s.unsure))
	}
	if !slices.Equal(got, want) {
		h.Fatalf("turn %d holds %q, want %q", number, got, want)
	}
	return changes
}

// checkKept checks what a gc kept, and drops the rest from the model. The
// manual names the turns that must stay; a few more may.
func (h *history) checkKept(limit int) {
	m, kept := h.model, h.logAll()
	required := m.mustKeep(limit)
	for n := 1; n < len(m.turns); n++ {
		t := &m.turns[n]
		t.dropped = !slices.ContainsFunc(kept, func(k turnlog.Turn) bool { return k.Number == n })
		if t.dropped && slices.Contains(required, n) {
			h.Fatalf("gc dropped turn %d, but must keep %v", n, required)
		}
		if !t.dropped && t.counts() && t.kind == "snapshot" && !slices.Contains(required, n) {
			h.Fatalf("gc kept turn %d, but needs only %v", n, required)
		}
	}
}

// checkHistory reads back every state of every kept turn, and all that a kept restore replaced.
func (h *history) checkHistory() {
	if len(h.model.turns) == 1 {
		return
	}
	h.checkLog()
	for _, t := range h.model.turns[1:] {
		if !t.dropped {
			h.checkStored(fmt.Sprint(t.number), t.tree)
			h.checkStored(fmt.Sprint(t.number, "~1"), t.base)
			h.checkStored(fmt.Sprint(t.number, "~1"), h.replaced[t.number])
		}
	}
	result, err := h.engine().Fsck(h.Context(), turnlog.FsckRequest{})
	h.must(err)
	if len(result.Damage) > 0 {
		h.Fatalf("fsck finds %+v", result.Damage)
	}
}
