package cas

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"

	"github.com/undo-engine/undo/cas/durable"
	"github.com/undo-engine/undo/cas/space"
)

// SetAsideDir, in the store's directory, holds the files that a salvage replaced.
const SetAsideDir = "damaged"

// Verify checks every block of every layer, and returns one error for each
// layer that fails.
func (s *Store) Verify() (faults []error) {
	for _, l := range s.layers() {
		if err := l.verify(); err != nil {
			faults = append(faults, err)
		}
	}
	return faults
}

// Salvage makes a store that is not open one that opens. Each damaged layer is
// replaced by one with all of it that can be read, which may leave blobs
// missing and records missing or out of date. It returns the directory with the
// replaced files, or "" if there was no need.
func Salvage(dir string) (setAside string, err error) {
	old, err := readManifest(dir)
	lost := errors.Is(err, ErrDamaged)
	if err != nil && !lost {
		return "", err
	}
	onDisk, err := layersOnDisk(dir)
	if err != nil {
		return "", err
	}
	numbers := append(slices.Clone(old.Sealed), old.Active)
	if lost {
		numbers = onDisk
	}
	s := newStore(dir, manifest{Format: Format}, Options{})
	s.lastLayer = slices.Max(slices.Concat(numbers, onDisk, []int{0}))

	var replaced []string
	for _, number := range numbers {
		if number == 0 {
			continue
		}
		sound, hasRecords, err := s.soundLayer(number)
		if err != nil {
			return "", err
		}
		if sound != number {
			replaced = append(replaced, layerDir(dir, number))
		}
		// Without a manifest, the newest layer with records was the active one.
		if number == old.Active || lost && hasRecords {
			s.manifest.Active, sound = sound, s.manifest.Active
		}
		if sound != 0 {
			s.manifest.Sealed = append(s.manifest.Sealed, sound)
		}
	}
	if len(replaced) == 0 && !lost {
		return "", nil
	}
	setAside = filepath.Join(dir, SetAsideDir, time.Now().UTC().Format("20060102-150405.000"))
	return setAside, s.setAside(setAside, replaced)
}

// setAside switches to the salvaged layers. The damaged files are linked first,
// since a crash after the switch would have them swept away.
func (s *Store) setAside(to string, layers []string) error {
	if err := durable.MkdirAll(to); err != nil {
		return err
	}
	for _, dir := range append(slices.Clone(layers), s.dir) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if dir == s.dir && entry.Name() != manifestFile {
				continue
			}
			from, name := filepath.Join(dir, entry.Name()), entry.Name()
			if dir != s.dir {
				name = filepath.Base(dir) + "-" + name
			}
			if os.Link(from, filepath.Join(to, name)) != nil {
				if err := copyFile(from, filepath.Join(to, name)); err != nil {
					return err
				}
			}
		}
	}
	if err := errors.Join(durable.SyncDir(to), s.manifest.write(s.dir)); err != nil {
		return err
	}
	return s.manifest.sweep(s.dir)
}

// soundLayer returns the number of the layer, if it is whole, or of its replacement.
func (s *Store) soundLayer(number int) (sound int, hasRecords bool, err error) {
	l, err := openLayer(s.dir, number, readActive)
	if errors.Is(err, ErrDamaged) {
		l, err = s.rebuildLayer(layerDir(s.dir, number))
	}
	if err != nil {
		return 0, false, err
	}
	err = l.each([]byte{recordPrefix}, func(_, _ []byte) error { hasRecords = true; return nil })
	return l.number, hasRecords, errors.Join(err, l.close())
}

func (s *Store) rebuildLayer(dir string) (*layer, error) {
	size, _ := space.Used(dir)
	if err := checkRoom(s.dir, roomToCopy(size)+2*min(size, memTableSize), LastResort); err != nil {
		return nil, err
	}
	files, _ := listBadgerFiles(dir)
	tables := slices.Collect(maps.Values(files.tables))
	scratch := layerDir(s.dir, s.nextLayer())
	defer os.RemoveAll(scratch)
	tables = append(tables, replayLogs(files.logs, scratch)...)

	l, err := createLayer(s.dir, s.nextLayer())
	if err != nil {
		return nil, err
	}
	versions := make(map[string]uint64)
	for _, path := range tables {
		var pairs []pair
		readTable(path, func(key []byte, version uint64, value []byte) {
			if version < versions[string(key)] || value != nil && !plausible(key, value) {
				return
			}
			versions[string(key)] = version
			pairs = append(pairs, pair{bytes.Clone(key), bytes.Clone(value)})
		})
		if err := l.commitAll(pairs, LastResort); err != nil {
			return nil, errors.Join(err, l.remove())
		}
	}
	return l, nil
}

// plausible checks what can be checked of a pair alone.
func plausible(key, value []byte) bool {
	var err error
	switch {
	case len(key) == 0 || len(value) >= maxValue-len(key)-pairOverhead:
		return false
	case key[0] == recordPrefix:
		_, err = checkRecord(key, value)
	case key[0] == blobPrefix && len(key) == 1+len(ID{}):
		_, err = decodeEntry(value)
	default:
		return key[0] == packPrefix
	}
	return err == nil
}

// replayLogs has Badger turn copies of write-ahead logs into tables, as far as
// they can be read.
func replayLogs(logs []string, scratch string) (tables []string) {
	for i, log := range logs {
		dir := filepath.Join(scratch, fmt.Sprint(i))
		if os.MkdirAll(dir, 0o700) != nil || copyFile(log, filepath.Join(dir, filepath.Base(log))) != nil {
			continue
		}
		if l := (&layer{dir: dir, writable: true}); l.open() == nil {
			_ = l.close()
		}
		files, _ := listBadgerFiles(dir)
		tables = slices.AppendSeq(tables, maps.Values(files.tables))
	}
	return tables
}

// badgerDeleted is the bit by which Badger marks a deleted key.
const badgerDeleted = 1

// readTable visits the pairs in every block of a table that can be read. A
// deleted key has a nil value.
func readTable(path string, visit func(key []byte, version uint64, value []byte)) {
	read := func(t *table.Table) error {
		var done []byte
		// An iterator ends at a damaged block, so each block gets a new start.
		for _, start := range t.KeySplits(1<<30, nil) {
			if done == nil || y.CompareKeys([]byte(start), done) > 0 {
				_ = readFrom(t, []byte(start), &done, visit)
			}
		}
		return nil
	}
	// Opening a table reads its last block, which must not cost all the others.
	if withTable(path, options.OnBlockRead, read) != nil {
		_ = withTable(path, options.NoVerification, read)
	}
}

func readFrom(t *table.Table, start []byte, done *[]byte, visit func([]byte, uint64, []byte)) (err error) {
	defer catchDamage("a block", &err)
	it := t.NewIterator(table.NOCACHE)
	defer it.Close()
	for it.Seek(start); it.Valid(); it.Next() {
		*done = append((*done)[:0], it.Key()...)
		value := it.Value()
		if value.Meta&badgerDeleted != 0 {
			value.Value = nil
		}
		visit(y.ParseKey(it.Key()), y.ParseTs(it.Key()), value.Value)
	}
	return nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
