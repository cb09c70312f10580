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

// storeFile is a kind of file in a store.
type storeFile struct {
	// layer is "sealed", "active" or empty.
	layer, pattern string
	// holdsData is set if harm to the file may cost history.
	holdsData bool
	// whileOpen is set for a file that a closed store does not have.
	whileOpen bool
}

var storeFiles = []storeFile{
	{pattern: "CURRENT"}, {pattern: "root"}, {pattern: "statcache"},
	{layer: "sealed", pattern: "*.sst", holdsData: true},
	{layer: "sealed", pattern: "MANIFEST"},
	{layer: "active", pattern: "*.sst", holdsData: true},
	{layer: "active", pattern: "*.mem", holdsData: true, whileOpen: true},
	{layer: "active", pattern: "*.vlog", whileOpen: true},
	{layer: "active", pattern: "MANIFEST"}, {layer: "active", pattern: "KEYREGISTRY"},
	{layer: "active", pattern: "DISCARD"}, {layer: "active", pattern: "WITNESS"},
}

var harms = []string{"flip", "flip-near-end", "zero", "cut", "empty", "delete"}

// harm changes a file in place, as a failing disk would.
func (s *site) harm(path, harm string) {
	content, err := os.ReadFile(path)
	must(s.T, err)
	// Badger's open files are mostly holes, where harm does nothing.
	content = content[:max(len(bytes.TrimRight(content, "\x00")), 1)]
	at := s.random.IntN(len(content))
	if harm == "flip-near-end" {
		at = len(content) - 1 - s.random.IntN(min(len(content), 2000))
	}
	s.Logf("%s %s at %d of %d", harm, path, at, len(content))
	switch harm {
	case "flip", "flip-near-end":
		s.overwrite(path, at, []byte{content[at] ^ 1<<s.random.IntN(8)})
	case "zero":
		s.overwrite(path, at&^511, make([]byte, min(512, len(content)-at&^511)))
	case "cut":
		must(s.T, os.Truncate(path, int64(at)))
	case "empty":
		must(s.T, os.Truncate(path, 0))
	case "delete":
		must(s.T, os.Remove(path))
	}
}

func (s *site) overwrite(path string, at int, content []byte) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(s.T, err)
	defer file.Close()
	_, err = file.WriteAt(content, int64(at))
	must(s.T, err)
}

func (s *site) find(kind storeFile) string {
	sealed, active := s.layers()
	dir := map[string]string{"sealed": sealed[0], "active": active}[kind.layer]
	paths, _ := filepath.Glob(filepath.Join(s.storeDir(), dir, kind.pattern))
	if len(paths) == 0 {
		s.Fatalf("the store has no %+v", kind)
	}
	return paths[s.random.IntN(len(paths))]
}

// recordLayers makes a store with every kind of file.
func (s *site) recordLayers(condition string) {
	s.write("big", s.noise(bulk))
	for turn := range 3 {
		s.startResident(turn == 2 && condition != "closed")
		s.edit()
		s.snapshot()
	}
	if condition == "crashed" {
		s.killResident()
	}
}

func TestCorruption(t *testing.T) {
	inEachCondition(t, func(t *testing.T, condition string) {
		for i, kind := range storeFiles {
			for j := range max(*sweeps, 1) * len(harms) {
				// The quick sample gives each file another harm in each condition.
				sampled := j == (i+2*slices.Index(conditions, condition)+int(*seed))%len(harms)
				if kind.whileOpen && condition == "closed" || *sweeps == 0 && !sampled {
					continue
				}
				harm := harms[j%len(harms)]
				t.Run(strings.TrimPrefix(kind.layer+"-"+strings.TrimPrefix(kind.pattern, "*.")+"-"+harm, "-"), func(t *testing.T) {
					t.Parallel()
					s := newSite(t)
					s.recordLayers(condition)
					s.harm(s.find(kind), harm)
					s.expectSurvives(kind.holdsData)
				})
			}
		}
	})
}

// expectSurvives checks a store that may be damaged, before and after a repair.
func (s *site) expectSurvives(mayLose bool) {
	latest := s.walk()
	// The person may well reach for a restore before a check.
	restoreFirst := s.random.IntN(2) == 0
	if restoreFirst {
		s.expectNoWrongBytes(s.anyTurn())
		s.reset(latest)
	}
	found := s.try("fsck")
	if found.exit == 0 {
		s.stopResident() // what it holds in memory must not be all that is whole
		s.expectWhole()
		return
	} else if len(found.Damage) == 0 {
		s.Fatal(found.text)
	}
	if !restoreFirst {
		s.expectNoWrongBytes(s.anyTurn())
		s.reset(latest)
	}

	repair := s.try("fsck", "--repair")
	s.expect(latest, "after a repair")
	if repair.exit == 0 {
		s.expectWhole()
		return
	} else if repair.exit != 3 || !repair.Repaired || !mayLose {
		s.Fatalf("the repair lost too much: %s", repair.text)
	}
	for _, number := range s.numbers() {
		s.expectOnlyNamedLosses(number, repair)
	}
	clear(s.acknowledged)
	s.reset(latest)
	s.snapshot()
	s.edit()
	s.expectWhole()
}

// expectNoWrongBytes tries a checkout from a damaged store.
func (s *site) expectNoWrongBytes(number int) {
	before := s.walk()
	switch r := s.try("checkout", fmt.Sprint(number)); {
	case r.exit == 0:
		s.expect(s.acknowledged[number], "after "+r.text)
	case r.exit == 3:
		s.expectBetween(before, s.acknowledged[number])
	case r.Error.Code == "damaged" && strings.Contains(r.Error.Hint, "fsck"):
		s.expect(before, "after "+r.text)
	default:
		s.Fatalf("damage is not called damage: %s", r.text)
	}
}

// expectOnlyNamedLosses checks that a turn restores but for what the repair named,
// and that no loss is taken for absence.
func (s *site) expectOnlyNamedLosses(number int, repair reply) {
	named := func(path string) bool {
		return slices.ContainsFunc(repair.Damage, func(d damage) bool {
			covers := d.Path == path || d.Path != "" && strings.HasPrefix(path, d.Path+"/")
			return !d.Healed && covers && slices.Contains(d.Turns, number)
		})
	}
	before, want := s.walk(), s.acknowledged[number]
	r := s.try("checkout", fmt.Sprint(number))
	if r.Error.Code == "unknown_ref" || r.Error.Code == "no_history" {
		if !named("") && !strings.Contains(repair.text, "turns may be missing") {
			s.Fatalf("turn %d is gone, and the repair did not say so: %s", number, repair.text)
		}
		return
	}
	now := s.walk()
	for _, path := range differences(now, want) {
		if now[path] != before[path] || !named(path) {
			s.Fatalf("%q is wrong after %s\nwhich followed %s", path, r.text, repair.text)
		}
	}
}

func TestALostLogIsNoticed(t *testing.T) {
	t.Parallel()
	for _, harm := range harms {
		t.Run(harm, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.recordLayers("crashed")
			s.harm(s.find(storeFile{layer: "active", pattern: "*.mem"}), harm)
			s.refused("damaged", "log")
			s.refused("damaged", "snapshot")
		})
	}
}

func TestRepairWorksOutLostDirectoriesFromLaterTurns(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("big", s.noise(bulk))
	for i := range 50 {
		s.write(fmt.Sprint("dir/", i), "never edited")
	}
	s.snapshot()
	for i := range 3 {
		s.write(fmt.Sprint("dir/new", i), "new")
		s.snapshot()
	}
	must(t, os.Remove(s.find(storeFile{layer: "sealed", pattern: "*.sst"})))
	s.undo("fsck", "--repair")
	s.expectWhole()
}

// The workspace has moved on, so nothing can be healed from it.
func TestATurnKeepsTheSideThatIsWhole(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("big", s.noise(bulk))
	s.write("old", "old")
	s.snapshot()
	// An ignored file comes with no change listed, so the first tree cannot be worked out.
	s.reset(tree{".undoignore": {0o644, "ignored"}, "ignored": {0o644, "x"}, "a": {0o644, "recorded"}})
	s.snapshot()
	s.write("a", "moved on")
	must(t, os.Remove(s.find(storeFile{layer: "sealed", pattern: "*.sst"})))
	if r := s.try("fsck", "--repair"); r.exit != 3 {
		t.Fatal(r.text)
	}
	s.expectRestores(2)
	s.try("checkout", "2~1")
	s.expect(s.acknowledged[2], "after a checkout of a state that is lost")
}

func TestAMissingLayer(t *testing.T) {
	inEachCondition(t, func(t *testing.T, condition string) {
		for _, layer := range []string{"sealed", "active"} {
			s := newSite(t)
			s.recordLayers(condition)
			must(t, os.RemoveAll(filepath.Dir(s.find(storeFile{layer: layer, pattern: "MANIFEST"}))))
			s.refused("damaged", "checkout", "1")
			s.expectSurvives(true)
		}
	})
}
