package cas

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/undo-engine/undo/cas/space"
)

// fixture is a store and all that it should hold.
type fixture struct {
	*Store
	t       *testing.T
	random  *rand.ChaCha8
	blobs   map[ID][]byte
	records Batch
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, random: rand.NewChaCha8([32]byte{}), blobs: make(map[ID][]byte), records: make(Batch)}
	f.open(t.TempDir())
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) open(dir string) {
	f.t.Helper()
	store, err := Open(dir, Options{})
	check(f.t, err)
	f.Store = store
}

func (f *fixture) reopen() {
	f.t.Helper()
	check(f.t, f.Close())
	f.open(f.dir)
}

// crashed returns a copy of the store as a kill would leave it.
func (f *fixture) crashed() string {
	dir := filepath.Join(f.t.TempDir(), "store")
	check(f.t, os.CopyFS(dir, os.DirFS(f.dir)))
	return dir
}

func (f *fixture) noise(size int) []byte {
	content := make([]byte, size)
	_, _ = f.random.Read(content)
	return content
}

// commit stores the contents, each like the same blob, and a new record.
func (f *fixture) commit(like ID, contents ...[]byte) (last ID) {
	f.t.Helper()
	w := f.NewWriter(Spare)
	for _, content := range contents {
		id, err := w.Put(content, like)
		check(f.t, err)
		f.blobs[id], last = content, id
	}
	batch := Batch{fmt.Sprint("record/", len(f.records)): f.noise(20), "latest": f.noise(20)}
	check(f.t, w.Commit(batch))
	for key, value := range batch {
		f.records[key] = value
	}
	return last
}

// manySmall is enough small blobs for a sealed layer of many packs.
func (f *fixture) manySmall() (contents [][]byte) {
	for range spillSize / 4000 {
		contents = append(contents, f.noise(4000))
	}
	return contents
}

// expectWhole checks a store against the fixture.
func (f *fixture) expectWhole(s *Store) {
	f.t.Helper()
	for id, want := range f.blobs {
		var streamed bytes.Buffer
		got, err := s.Get(id)
		if err = errors.Join(err, s.Copy(&streamed, id)); err != nil || !bytes.Equal(got, want) || !bytes.Equal(streamed.Bytes(), want) {
			f.t.Fatalf("a blob of %d bytes reads back as %d: %v", len(want), len(got), err)
		}
	}
	records, err := s.Records("")
	if err != nil || len(records) != len(f.records) {
		f.t.Fatalf("%d records of %d: %v", len(records), len(f.records), err)
	}
	for _, record := range records {
		if !bytes.Equal(record.Value, f.records[record.Key]) {
			f.t.Fatalf("record %q is wrong", record.Key)
		}
	}
}

func (f *fixture) formOf(id ID) form {
	f.t.Helper()
	blob, err := f.load(id)
	check(f.t, err)
	return blob.form
}

func (f *fixture) size() int64 {
	size, _ := space.Used(f.dir)
	return size
}

// locate returns the file that holds some bytes of a blob, and where.
func (f *fixture) locate(content []byte) (path string, at int) {
	files, _ := filepath.Glob(filepath.Join(f.dir, layerPrefix+"*", "0*"))
	for _, path := range files {
		stored, _ := os.ReadFile(path)
		if at := bytes.Index(stored, content[:20]); at >= 0 {
			return path, at
		}
	}
	return "", 0
}

func flip(t *testing.T, path string, at int, bits byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	defer file.Close()
	var b [1]byte
	_, err = file.ReadAt(b[:], int64(at))
	check(t, err)
	_, err = file.WriteAt([]byte{b[0] ^ bits}, int64(at))
	check(t, err)
}

func (f *fixture) spoil(content []byte) {
	f.t.Helper()
	path, at := f.locate(content)
	flip(f.t, path, at, 1)
	f.DropCaches()
}

func edited(content []byte, at int) []byte {
	return slices.Concat(content[:at], []byte("an edit"), content[at:])
}

func TestBlobsOfEverySizeReadBack(t *testing.T) {
	f := newFixture(t)
	for _, size := range []int{0, 1, minDelta, textPackSize, maxChunk, maxChunk + 1, spillSize + 1, tableSize + maxChunk} {
		if content := f.noise(size); f.commit(ID{}, content) != Sum(content) {
			t.Fatalf("the ID of %d bytes is not their hash", size)
		}
	}
	f.expectWhole(f.Store)
	f.reopen()
	f.expectWhole(f.Store)
	check(t, f.Verify())
}

func TestALargeWriteIsPacked(t *testing.T) {
	f := newFixture(t)
	// The files share a text that does not compress within any one of them.
	var files [][]byte
	shared := fmt.Appendf(nil, "%x", f.noise(2000))
	for i := range spillSize / 2000 {
		files = append(files, fmt.Appendf(slices.Clone(shared), "%d", i))
	}
	f.commit(ID{}, files...)
	f.reopen()
	f.expectWhole(f.Store)
	if len(f.sealed) != 1 || f.size() > spillSize/4 {
		t.Fatalf("%d sealed layers take %d bytes", len(f.sealed), f.size())
	}
}

func TestAnEditIsADeltaAgainstAWholeBlob(t *testing.T) {
	f := newFixture(t)
	content := f.noise(100 << 10)
	first := f.commit(ID{}, content)
	for id, i := first, 0; i < 5; i++ {
		content = edited(content, 1000*i)
		id = f.commit(id, content)
		if blob, err := f.load(id); err != nil || blob.form != delta || blob.ref != first || len(blob.payload) > 500 {
			t.Fatalf("edit %d is %+v with %d bytes: %v", i, blob.header, len(blob.payload), err)
		}
	}
	if f.formOf(f.commit(first, f.noise(100<<10))) != whole {
		t.Fatal("a rewrite is stored as a delta")
	}
	f.expectWhole(f.Store)
}

func TestAnInsertionChangesFewChunks(t *testing.T) {
	f := newFixture(t)
	content := f.noise(6 << 20)
	f.commit(ID{}, content)
	w := f.NewWriter(Spare)
	id, size, err := w.PutStream(bytes.NewReader(edited(content, 3<<20)), ID{})
	if err != nil || size != int64(len(edited(content, 0))) || w.Written() > 2*maxChunk {
		t.Fatalf("%d bytes are new of %d: %v", w.Written(), size, err)
	}
	check(t, w.Commit(nil))
	f.blobs[id] = edited(content, 3<<20)
	f.expectWhole(f.Store)
}

func TestNothingIsSeenBeforeItsCommit(t *testing.T) {
	f := newFixture(t)
	f.commit(ID{}, f.noise(10))
	w := f.NewWriter(Spare)
	id, err := w.Put(f.noise(2*spillSize), ID{})
	check(t, errors.Join(err, w.Discard()))
	if _, err := f.Get(id); !errors.Is(err, ErrDamaged) || f.size() > spillSize/2 {
		t.Fatalf("a discarded blob gives %v, and the store takes %d bytes", err, f.size())
	}
}

func TestStoringAgainHealsADamagedBlob(t *testing.T) {
	for name, size := range map[string]int{"in a pack": 5000, "in a chunk": 2 * maxChunk} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			content := f.noise(size)
			id := f.commit(ID{}, append(f.manySmall(), content)...)
			f.spoil(content)
			if got, err := f.Get(id); !errors.Is(err, ErrDamaged) {
				t.Fatalf("a damaged blob gives %d bytes and %v", len(got), err)
			}
			var all [][]byte
			for _, content := range f.blobs {
				all = append(all, content)
			}
			f.commit(ID{}, all...)
			f.reopen()
			f.expectWhole(f.Store)
		})
	}
}

func TestNoDeltaIsMadeAgainstADamagedBase(t *testing.T) {
	f := newFixture(t)
	content := f.noise(5000)
	base := f.commit(ID{}, append(f.manySmall(), content)...)
	f.spoil(content)
	if f.formOf(f.commit(base, edited(content, 100))) != whole {
		t.Fatal("the new version depends on a damaged one")
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	line := fmt.Appendf(nil, `{"format":%d,"sealed":"reshaped"}`, Format+1)
	check(t, os.WriteFile(filepath.Join(dir, manifestFile), fmt.Appendf(nil, "%s\n%s\n", line, Sum(line)), 0o600))
	check(t, os.Mkdir(layerDir(dir, 7), 0o700))
	_, openErr := Open(dir, Options{Writable: true})
	_, salvageErr := Salvage(dir, Options{})
	if entries, _ := os.ReadDir(dir); !errors.Is(openErr, ErrNewerFormat) || !errors.Is(salvageErr, ErrNewerFormat) || len(entries) != 2 {
		t.Fatalf("Open: %v; Salvage: %v; %d entries are left", openErr, salvageErr, len(entries))
	}
}

func TestAClosedStoreIsNotAnEmptyOne(t *testing.T) {
	f := newFixture(t)
	f.commit(ID{})
	check(t, f.Close())
	_, oneErr := f.Record("latest")
	if _, allErr := f.Records(""); oneErr == nil || allErr == nil {
		t.Fatalf("Record: %v; Records: %v", oneErr, allErr)
	}
}

func TestEveryFileIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no mode bits")
	}
	f := newFixture(t)
	expectPrivate := func() {
		check(t, filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && path != f.dir && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
			return err
		}))
	}
	f.commit(ID{}, f.manySmall()...)
	expectPrivate()
	f.reopen()
	expectPrivate()
}

func TestScatteredEditsOfALargeBlobAreDeltas(t *testing.T) {
	f := newFixture(t)
	content := f.noise(8 << 20)
	first := f.commit(ID{}, content)
	content = slices.Insert(bytes.Clone(content), 1<<20, f.noise(maxChunk)...) // the chunks after it shift
	for at := 2 << 20; at < len(content); at += 1 << 20 {
		content[at]++
	}
	w := f.NewWriter(Spare)
	id, err := w.Put(content, first)
	if err != nil || w.Written() > 2*maxChunk {
		t.Fatalf("%d bytes are new: %v", w.Written(), err)
	}
	check(t, w.Commit(nil))
	f.blobs[id] = content
	f.expectWhole(f.Store)
}
