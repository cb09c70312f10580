package main

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryJobOnTinyTrees(t *testing.T) {
	out, scratch, given := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "a<b>")
	check(t, generate(given, 40, 2))
	check(t, generate(filepath.Join(given, "node_modules"), 5, 3))
	var names []string
	for _, j := range jobs {
		names = append(names, j.name)
	}
	args := append(strings.Fields("-tools undo,undo-no-resident,git -runs 1 -bulk 12 -turns 2,4 -growth-turns 2 -big-mb 2 -idle 20ms -no-sync"),
		"-jobs", strings.Join(names, ","), "-trees", "30,"+given, "-out", out, "-scratch", scratch)
	var table strings.Builder
	check(t, run(t.Context(), args, &table, io.Discard))

	var r report
	data, err := os.ReadFile(filepath.Join(out, "results.json"))
	check(t, errors.Join(err, json.Unmarshal(data, &r)))
	for _, want := range [][3]string{
		{"generated-30", "first snapshot: store size", "git"},
		{"generated-30", "checkout of 10 edits", "undo-no-resident"},
		{"a<b>", "first snapshot, against generated-30 (1.3x the files)", "undo"},
		{"a<b>", "hook after a shell call with 10 edits, against a snapshot", "undo"},
		{"a<b>", "idle: heap", "undo"},
		{"a<b>", "CLI: checkout good -- PATH", "undo-no-resident"},
		{"a<b>", "hook: PostToolUse Edit", "undo-no-resident"},
		{"a<b>", "MCP: undo redo", "undo"},
		{"a<b>", "Go API: forget PATH", "undo"},
		{"a<b>", "store growth over 2 turns", "git"},
		{"a<b>", "gc after 4 turns, against 2", "undo"},
		{"a<b>", "revert of 12 files", "git"},
		{"bigfile", "snapshot after an insert into 2 MB: store growth", "undo"},
		{"reclaim", "store size after gc", "undo"},
	} {
		if r.find(want[0], want[1]).median(want[2]) <= 0 || !strings.Contains(table.String(), "| "+want[1]+" |") {
			t.Errorf("no figure for %q", want)
		}
	}
	if r.Restores == 0 {
		t.Error("no restore was verified")
	}
	chart, err := os.ReadFile(filepath.Join(out, "results.svg"))
	check(t, errors.Join(err, xml.Unmarshal(chart, new(struct{}))))
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

// newWorkingCopy returns a copy of a generated tree.
func newWorkingCopy(t *testing.T, seed uint64) *workingCopy {
	t.Helper()
	dir := t.TempDir()
	check(t, generate(dir, 30, seed))
	original, err := readTree("test", dir)
	check(t, err)
	w := &workingCopy{root: t.TempDir(), tree: original}
	check(t, original.copyTo(w.root))
	w.copied = time.Now().Add(-time.Second)
	return w
}

func TestSeedFixesTheTree(t *testing.T) {
	contents := func(seed uint64) state {
		w := newWorkingCopy(t, seed)
		if w.tree.Files != 30 {
			t.Errorf("%d files, want 30", w.tree.Files)
		}
		w.tree.dir = t.TempDir() // with no original to match, every file is hashed
		s, err := w.state()
		check(t, err)
		return s
	}
	if one := contents(1); !maps.Equal(one, contents(1)) || maps.Equal(one, contents(2)) {
		t.Error("trees must be equal exactly when their seeds are")
	}
}

func TestVerifyCatchesWrongRestores(t *testing.T) {
	for name, spoil := range map[string]func(path string) error{
		"missing file": os.Remove,
		"extra file":   func(path string) error { return os.WriteFile(path+".tmp", nil, 0o644) },
		"wrong mode":   func(path string) error { return os.Chmod(path, 0o400) },
		"wrong byte under the old size and mtime": func(path string) error {
			info, statErr := os.Stat(path)
			text, readErr := os.ReadFile(path)
			check(t, errors.Join(statErr, readErr))
			text[0]++
			return errors.Join(os.WriteFile(path, text, 0o644), os.Chtimes(path, info.ModTime(), info.ModTime()))
		},
	} {
		w := newWorkingCopy(t, 1)
		want, err := w.state()
		check(t, errors.Join(err, w.verify(want), spoil(filepath.Join(w.root, w.tree.editable[0]))))
		if w.verify(want) == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}

func TestMultipleIsAgainstTheBestPeerOfItsClass(t *testing.T) {
	r := report{Tools: []toolInfo{
		{Name: "resident", Watcher: true}, {Name: "alone"},
		{Name: "slow", Peer: true}, {Name: "plain", Peer: true}, {Name: "watching", Peer: true, Watcher: true},
	}}
	for tool, samples := range map[string][]float64{"resident": {2, 90, 1}, "alone": {3, 5}, "slow": {50}, "plain": {12}, "watching": {10}} {
		for _, sample := range samples {
			r.add("tree", "measure", seconds, tool, sample)
		}
	}
	r.compare()
	resident, alone := r.Rows[0].Cells["resident"], r.Rows[0].Cells["alone"]
	if resident.Multiple != 5 || resident.BestPeer != "watching" || alone.Multiple != 3 || alone.BestPeer != "plain" {
		t.Errorf("got %+v and %+v", resident, alone)
	}
}
