package cas

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
)

var everyByte = flag.Bool("everybyte", false, "damage every byte of a small store, and not a sample")

// smallStore returns a crashed store with tables in two layers, and a log.
func smallStore(t *testing.T) (f *fixture, dir string) {
	f = newFixture(t)
	content := f.noise(300)
	base := f.commit(ID{}, f.noise(50), content)
	check(t, f.collect(Compact))
	f.commit(base, edited(content, 10))
	f.reopen()
	f.commit(ID{}, f.noise(50))
	f.commit(ID{}, f.noise(50))
	dir = f.crashed()
	// Opening it drops the holes of its files.
	s, err := Open(dir, Options{})
	check(t, err)
	check(t, s.Close())
	return f, dir
}

// expectNoLies checks that a store gives right bytes or says that it is damaged.
func (f *fixture) expectNoLies(s *Store, what string) (lost int) {
	f.t.Helper()
	for id, want := range f.blobs {
		if got, err := s.Get(id); errors.Is(err, ErrDamaged) {
			lost++
		} else if err != nil || !bytes.Equal(got, want) {
			f.t.Fatalf("after %s, a blob gives %d bytes and %v", what, len(got), err)
		}
	}
	return lost
}

func (f *fixture) expectRecords(s *Store, what string) {
	f.t.Helper()
	for key, want := range f.records {
		if got, err := s.Record(key); err != nil || !bytes.Equal(got, want) {
			f.t.Fatalf("after %s, record %q is missing or out of date: %v", what, key, err)
		}
	}
}

// TestNoDamageGoesUnnoticed also shows that none takes Badger down a path that
// ends the process.
func TestNoDamageGoesUnnoticed(t *testing.T) {
	f, pristine := smallStore(t)
	files, _ := filepath.Glob(filepath.Join(pristine, "*", "*"))
	dir := filepath.Join(t.TempDir(), "store")
	stride, tried := 61, 0
	if *everyByte {
		stride = 1
	}
	for _, path := range append(files, filepath.Join(pristine, manifestFile)) {
		content, err := os.ReadFile(path)
		check(t, err)
		name, _ := filepath.Rel(pristine, path)
		for at := range len(bytes.TrimRight(content, "\x00")) {
			if tried++; tried%stride != 0 {
				continue
			}
			for _, cut := range []bool{false, true} {
				check(t, errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(pristine))))
				what := fmt.Sprintf("harm to %s at %d (cut: %v)", name, at, cut)
				if cut {
					check(t, os.Truncate(filepath.Join(dir, name), int64(at)))
				} else {
					flip(t, filepath.Join(dir, name), at, 1<<(tried%8))
				}
				f.expectNoticed(dir, what)
			}
		}
	}
	t.Logf("harmed %d places in two ways", tried/stride)
}

func (f *fixture) expectNoticed(dir, what string) {
	if s, err := Open(dir, Options{}); err == nil {
		f.expectRecords(s, what)
		if lost := f.expectNoLies(s, what); lost > 0 && s.Verify() == nil {
			f.t.Fatalf("after %s, %d blobs are lost from a store that passes its check", what, lost)
		}
		check(f.t, s.Close())
	} else if !errors.Is(err, ErrDamaged) {
		f.t.Fatalf("after %s: %v", what, err)
	}
	salvaged, err := Salvage(dir, Options{})
	check(f.t, err)
	defer salvaged.Close()
	if lost := f.expectNoLies(salvaged.Store, what); lost > 0 && len(salvaged.Faults) == 0 {
		f.t.Fatalf("after %s, %d blobs are lost without a fault", what, lost)
	}
	if !salvaged.Doubtful {
		f.expectRecords(salvaged.Store, what)
	}
}

func TestSalvageLosesOnlyWhatWasHit(t *testing.T) {
	for name, test := range map[string]struct {
		harm    func(t *testing.T, table string, size int)
		maxLost int
	}{
		"a pack":            {func(t *testing.T, table string, _ int) { flip(t, table, 5000, 1) }, 1},
		"the table's index": {func(t *testing.T, table string, size int) { flip(t, table, size-100, 1) }, 0},
		"the table's end":   {func(t *testing.T, table string, size int) { check(t, os.Truncate(table, int64(size-100))) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			table, _ := f.locate(f.blobs[f.commit(ID{}, f.manySmall()...)])
			check(t, f.Close())
			info, err := os.Stat(table)
			check(t, err)
			test.harm(t, table, int(info.Size()))

			salvaged, err := Salvage(f.dir, Options{})
			check(t, err)
			aside, err := salvaged.Keep()
			check(t, errors.Join(err, salvaged.Close()))
			f.open(f.dir)
			check(t, f.Verify())
			if lost := f.expectNoLies(f.Store, name); lost > test.maxLost {
				t.Fatalf("%d blobs are lost", lost)
			}
			if kept, _ := filepath.Glob(filepath.Join(aside, "*"+filepath.Base(table))); len(kept) != 1 {
				t.Fatalf("the table is not set aside in %q", aside)
			}
		})
	}
}

func TestSalvageReadsALogPastItsDamage(t *testing.T) {
	f := newFixture(t)
	hit := f.noise(100)
	f.commit(ID{}, hit)
	f.commit(ID{}, f.noise(100))
	crashed := f.crashed()
	check(t, f.Close())
	f.dir = crashed
	f.spoil(hit)
	delete(f.blobs, Sum(hit))

	salvaged, err := Salvage(crashed, Options{})
	check(t, err)
	f.expectWhole(salvaged.Store)
	_, err = salvaged.Keep()
	check(t, errors.Join(err, salvaged.Store.Close()))
	if _, err := Open(crashed, Options{}); !errors.Is(err, ErrDamaged) {
		t.Fatalf("doubtful records that were never mended give %v", err)
	}
	check(t, salvaged.Mended())
	f.open(crashed)
	f.expectWhole(f.Store)
}

// Power can fail while a log becomes a table, and tear the manifest's last entry.
func TestATornManifestNeedsNoRepair(t *testing.T) {
	f := newFixture(t)
	f.commit(ID{}, f.noise(100))
	before, layer := f.crashed(), filepath.Base(f.active.dir)
	old, err := os.ReadFile(filepath.Join(before, layer, badger.ManifestFilename))
	check(t, errors.Join(err, f.Close()))
	whole, err := os.ReadFile(filepath.Join(f.dir, layer, badger.ManifestFilename))
	check(t, err)
	table, err := os.ReadFile(filepath.Join(f.dir, layer, "000001.sst"))
	check(t, err)

	for end := len(old); end <= len(whole); end += 3 {
		for _, rest := range [][]byte{nil, {0}, {0xff}} {
			dir := filepath.Join(t.TempDir(), "store")
			torn := append(bytes.Clone(whole[:end]), bytes.Repeat(rest, len(whole)-end)...)
			check(t, errors.Join(os.CopyFS(dir, os.DirFS(before)),
				os.WriteFile(filepath.Join(dir, layer, badger.ManifestFilename), torn, 0o600),
				os.WriteFile(filepath.Join(dir, layer, "000001.sst"), table, 0o600)))
			s, err := Open(dir, Options{Writable: end%2 == 0})
			check(t, err)
			f.expectWhole(s)
			check(t, s.Close())
		}
	}
}

// Badger by itself would try for ever to write the table.
func TestAFailedFlushEndsAndLosesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a log that is left open cannot be opened again")
	}
	f := newFixture(t)
	f.commit(ID{}, f.noise(100))
	obstacle := filepath.Join(f.active.dir, "000001.sst")
	check(t, os.Mkdir(obstacle, 0o700))
	if f.Close() == nil {
		t.Fatal("the failure is not reported")
	}
	check(t, os.Remove(obstacle))
	f.open(f.dir)
	f.commit(ID{})
	f.reopen()
	f.expectWhole(f.Store)
}

func TestRecheckSeesDamageUnderAnOpenStore(t *testing.T) {
	for name, harm := range map[string]func(f *fixture, sealed, log string){
		"a sealed table is deleted": func(f *fixture, sealed, _ string) { check(f.t, os.Remove(sealed)) },
		"a sealed table is cut":     func(f *fixture, sealed, _ string) { check(f.t, os.Truncate(sealed, 10)) },
		"the log is deleted":        func(f *fixture, _, log string) { check(f.t, os.Remove(log)) },
		"the log is cut":            func(f *fixture, _, log string) { check(f.t, os.Truncate(log, 10)) },
		"the manifest is deleted":   func(f *fixture, _, _ string) { check(f.t, os.Remove(filepath.Join(f.dir, manifestFile))) },
		"a record rots": func(f *fixture, _, _ string) {
			f.spoil(f.records["record/0"])
			f.active.checkup.Load().at = time.Now().Add(-trustFor)
		},
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS == "windows" {
				t.Skip("open files cannot be deleted or cut")
			}
			f := newFixture(t)
			old := f.noise(100)
			f.commit(ID{}, old)
			check(t, f.collect(Compact))
			f.reopen()
			sealed, _ := f.locate(old)
			log, _ := f.locate(f.blobs[f.commit(ID{}, f.noise(100))])
			check(t, errors.Join(f.Recheck(), f.Recheck()))
			harm(f, sealed, log)
			if err := f.Recheck(); !errors.Is(err, ErrDamaged) {
				t.Fatalf("Recheck gives %v", err)
			}
		})
	}
}
