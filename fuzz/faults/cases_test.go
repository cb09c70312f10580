//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These are faults that users of other undo tools have met.

var waysBack = [][]string{{"checkout", "turn~1"}, {"revert"}}

func TestAFailedFirstSnapshotDeletesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		d := newDisk(t, "tmpfs", 32)
		s := newSiteOn(t, t.TempDir(), d.dir)
		for i := range 1000 {
			s.write(fmt.Sprint(i), fmt.Sprint("file ", i))
		}
		s.newPuppet(resident).dieDuring(order{Operation: "snapshot"}, moment{"commit.records", 1})
		s.startResident(resident)
		d.leaveBytes(1 << 20)
		s.refused("no_space", "snapshot")
		d.clear()
		s.write("7", "edited")
		for _, back := range waysBack {
			s.refused("no_history", back...)
		}
		// Nor does the first turn that succeeds seem to have made them all.
		s.snapshot()
		for _, back := range waysBack {
			s.try(back...)
			s.expect(s.acknowledged[1], "after going back")
		}
	})
}

// spoil damages the stored copy of content that does not compress.
func (s *site) spoil(content string) {
	tables, _ := filepath.Glob(filepath.Join(s.storeDir(), "*", "*.sst"))
	for _, table := range tables {
		stored, err := os.ReadFile(table)
		must(s.T, err)
		if at := bytes.Index(stored, []byte(content[:64])); at >= 0 {
			s.overwrite(table, at, []byte{^content[0]})
			return
		}
	}
	s.Fatal("the content is not in the store")
}

func TestALostBlobIsNotAnAbsentFile(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		s := newSite(t)
		s.startResident(resident)
		old, kept := s.noise(bulk), s.noise(bulk)
		s.write("a", old)
		s.write("b", kept)
		s.snapshot()
		s.write("a", "new")
		s.snapshot()
		s.spoil(old[bulk/2:])
		s.spoil(kept[bulk/2:])
		for _, back := range waysBack {
			if r := s.refused("damaged", back...); !strings.Contains(r.Error.Message, `"a"`) {
				t.Fatalf("the error does not name the file: %s", r.text)
			}
		}

		s.expectDamage(s.try("fsck"), 1, damage{Path: "a", Turns: []int{1, 2}}, damage{Path: "b", Turns: []int{1, 2}})
		repair := s.try("fsck", "--repair")
		s.expectDamage(repair, 3, damage{Path: "a", Turns: []int{1, 2}}, damage{Path: "b", Turns: []int{1, 2}, Healed: true})
		if aside, _ := filepath.Glob(filepath.Join(repair.SetAside, "*.sst")); len(aside) == 0 {
			t.Fatalf("no table is set aside: %s", repair.text)
		}
		for _, back := range [][]string{{"revert", "2"}, {"checkout", "1"}} {
			s.try(back...)
			s.expect(s.acknowledged[2], "after going back to a version that is lost")
		}
		s.write("b", "overwritten")
		delete(s.acknowledged, 1)
		s.expectWhole()
	})
}

// expectDamage checks the paths that a check names.
func (s *site) expectDamage(r reply, exit int, want ...damage) {
	s.Helper()
	got := slices.DeleteFunc(slices.Clone(r.Damage), func(d damage) bool { return d.Path == "" })
	same := func(a, b damage) bool {
		return a.Path == b.Path && a.Healed == b.Healed && slices.Equal(a.Turns, b.Turns)
	}
	if r.exit != exit || !slices.EqualFunc(got, want, same) {
		s.Fatalf("want exit status %d and %+v: %s", exit, want, r.text)
	}
}

// A restore may not trust the store's word that it has the bytes to be overwritten.
func TestARestoreSavesAgainWhatTheStoreHasLost(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		s := newSite(t)
		s.startResident(resident)
		s.write("a", "old")
		s.snapshot()
		precious := s.noise(bulk)
		s.write("a", precious)
		s.snapshot()
		s.undo("checkout", "1")
		s.undo("checkout", "2") // a resident now has the blob in its cache
		s.spoil(precious[bulk/2:])
		s.expectRestores(1)
		s.killResident()
		s.expectRestores(2)
	})
}

func TestLeftoversOfKillsAreReclaimed(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		s := newSite(t)
		s.write("kept", s.noise(100<<10))
		s.snapshot()
		for i := range 10 {
			s.write("big", s.noise(bulk))
			s.newPuppet(resident).dieDuring(order{Operation: "snapshot"}, moment{[]string{"commit.seal", "commit.switch", "commit.records"}[i%3], 1})
		}
		must(t, os.Remove(filepath.Join(s.root, "big")))
		for i := range 10 {
			s.newPuppet(resident).dieDuring(order{Operation: "gc"}, moment{[]string{"rewrite.verify", "rewrite.switch", "switch.remove"}[i%3], 1})
		}
		s.startResident(resident)
		s.undo("gc")
		if size := s.storeSize(); size > 300<<10 {
			t.Fatalf("the store of one file of 100 KiB takes %d bytes", size)
		}
		s.expectWhole()
	})
}

func TestDamageStaysInItsStore(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		hit, other := newSite(t), newSite(t)
		other.home = hit.home
		hit.edit()
		hit.snapshot()
		_, active := hit.layers()
		store := hit.storeDir()
		other.edit()
		other.snapshot()
		for _, name := range []string{"CURRENT", "root", "statcache", active + "/MANIFEST", active + "/KEYREGISTRY"} {
			info, err := os.Stat(filepath.Join(store, name))
			must(t, err)
			hit.overwrite(filepath.Join(store, name), 0, make([]byte, info.Size()))
		}
		hit.startResident(resident)
		other.startResident(resident)

		other.edit()
		other.snapshot()
		other.expectRestores(1)
		other.undo("workspaces")
		if r := hit.refused("damaged", "snapshot"); !strings.Contains(r.Error.Message, hit.root) || !strings.Contains(r.Error.Hint, "fsck --repair") {
			t.Fatalf("the error names no workspace or no repair: %s", r.text)
		}
		hit.undo("fsck", "--repair")
		hit.edit()
		hit.expectRestores(1)
	})
}
