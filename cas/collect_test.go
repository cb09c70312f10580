package cas

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
)

// collect keeps the fixture's blobs but these.
func (f *fixture) collect(how Thoroughness, dropped ...ID) error {
	live, err := f.NewLiveSet()
	for _, id := range dropped {
		delete(f.blobs, id)
	}
	for id := range f.blobs {
		err = errors.Join(err, live.Add(id))
	}
	if err != nil {
		return err
	}
	return f.Collect(f.t.Context(), live, nil, how)
}

func TestCollectReturnsTheSpaceOfGarbage(t *testing.T) {
	f := newFixture(t)
	sealed := f.commit(ID{}, f.noise(2*maxChunk), f.noise(2*spillSize))
	active := f.commit(ID{}, f.noise(100), f.noise(maxChunk))
	epoch := f.Epoch()
	check(t, f.collect(Worthwhile, sealed, active))
	f.reopen()
	f.expectWhole(f.Store)
	if _, err := f.Get(sealed); !errors.Is(err, ErrDamaged) || f.size() > 2*maxChunk+200<<10 || f.Epoch() == epoch {
		t.Fatalf("garbage gives %v, the store takes %d bytes, and its epoch is %s after %s", err, f.size(), f.Epoch(), epoch)
	}
}

func TestCollectLeavesALittleGarbageUnlessAsked(t *testing.T) {
	f := newFixture(t)
	little := f.noise(5000)
	id := f.commit(ID{}, append(f.manySmall(), little)...)
	check(t, f.collect(Worthwhile, id))
	before, _ := f.locate(little)
	check(t, f.collect(Compact))
	if after, _ := f.locate(little); before == "" || after != "" {
		t.Fatalf("the garbage was in %q, and is in %q", before, after)
	}
	f.expectWhole(f.Store)
}

func TestOnlyAPurgeDropsTheBaseOfADelta(t *testing.T) {
	f := newFixture(t)
	secret, rest := f.noise(100), f.noise(20<<10)
	base := f.commit(ID{}, slices.Concat(secret, rest))
	kept := f.commit(base, rest)
	check(t, f.collect(Compact, base))
	f.expectWhole(f.Store)
	if f.formOf(kept) != delta {
		t.Fatal("the delta was expanded without need")
	}
	check(t, f.collect(Purge))
	f.expectWhole(f.Store)
	if path, _ := f.locate(secret); path != "" {
		t.Fatalf("the secret is still in %s", path)
	}
}

func TestCollectChangesRecordsWithTheBlobs(t *testing.T) {
	f := newFixture(t)
	f.commit(ID{})
	edits := Batch{"latest": nil}
	for i := range 3 {
		edits[string(rune('a'+i))] = f.noise(maxCommit / 2)
	}
	live, err := f.NewLiveSet()
	check(t, errors.Join(err, f.Collect(t.Context(), live, edits, Compact)))
	maps.Copy(f.records, edits)
	delete(f.records, "latest")
	f.reopen()
	f.expectWhole(f.Store)
}

func TestCollectChangesNothingWhenItCannotFinish(t *testing.T) {
	f := newFixture(t)
	content := f.noise(5000)
	garbage := f.commit(ID{}, append(f.manySmall(), content, f.noise(spillSize))...)
	epoch := f.Epoch()

	live, err := f.NewLiveSet()
	check(t, errors.Join(err, live.Add(Sum(content))))
	if err := live.Add(Sum([]byte("never stored"))); !errors.Is(err, ErrDamaged) {
		t.Fatalf("keeping a missing blob gives %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.Collect(cancelled, live, Batch{"latest": nil}, Compact); !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled collection gives %v", err)
	}
	f.expectWhole(f.Store)

	f.spoil(content)
	if err := f.collect(Compact, garbage); !errors.Is(err, ErrDamaged) {
		t.Fatalf("copying a damaged blob gives %v", err)
	}
	layers, err := layersOnDisk(f.dir)
	if f.Epoch() != epoch || len(layers) != 2 {
		t.Fatalf("the epoch is %s after %s, with the layers %v: %v", f.Epoch(), epoch, layers, err)
	}
}

// Badger would end the copy of the records at the damage, and say nothing.
func TestCollectRefusesDamagedRecords(t *testing.T) {
	f := newFixture(t)
	f.commit(ID{})
	f.reopen()
	f.spoil(f.records["latest"])
	if err := f.collect(Compact); !errors.Is(err, ErrDamaged) {
		t.Fatalf("copying damaged records gives %v", err)
	}
}

func TestTidyBoundsTablesAndLayersAndDropsNothing(t *testing.T) {
	f := newFixture(t)
	content := f.noise(5000)
	id, epoch := f.commit(ID{}, content), f.Epoch()
	for i := range 2*maxActiveTables + 2 {
		content = edited(content, i)
		id = f.commit(id, content)
		check(t, f.Tidy(t.Context()))
		f.reopen()
		if tables := f.active.tableCount(); tables > maxActiveTables {
			t.Fatalf("the active layer has %d tables", tables)
		}
	}
	f.expectWhole(f.Store)
	if len(f.sealed) != 1 || f.Epoch() != epoch {
		t.Fatalf("%d sealed layers; the epoch is %s after %s", len(f.sealed), f.Epoch(), epoch)
	}
}

func TestASealedActiveLayerKeepsItsBlobs(t *testing.T) {
	f := newFixture(t)
	f.commit(ID{}, f.noise(5000))
	crashed := f.crashed()
	check(t, f.Close())
	f.open(crashed)
	check(t, f.sealActive())
	f.commit(ID{}, f.noise(5000))
	f.reopen()
	f.expectWhole(f.Store)
	check(t, f.collect(Worthwhile))
	f.expectWhole(f.Store)
	if len(f.sealed) != 1 || f.sealed[0].unflushed > 0 {
		t.Fatal("the layer with the log is still there")
	}
}
