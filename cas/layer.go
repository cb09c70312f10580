package cas

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"

	"github.com/undo-engine/undo/cas/durable"
)

// layer is one open Badger database.
type layer struct {
	number   int
	dir      string
	db       *badger.DB
	writable bool
	// version is that of the last whole commit. Badger's own bookkeeping of
	// versions would cost two goroutine switches on every read.
	version atomic.Uint64
	// unflushed is how much is in write-ahead logs, and not yet in a table.
	unflushed int64
	// files is the directory as it was before the layer was opened.
	files        badgerFiles
	tablesAtOpen int
	checkup      atomic.Pointer[checkup]
	guard        flushGuard
}

// access is what a layer is opened for.
type access int

const (
	readSealed access = iota
	readActive
	writeActive
)

func openLayer(storeDir string, number int, mode access) (*layer, error) {
	dir := layerDir(storeDir, number)
	files, err := listBadgerFiles(dir)
	if err != nil {
		return nil, err
	}
	files.trimManifest()
	// An unreadable block in the active layer would let an older record show
	// through. In a sealed one it only loses blobs, which a read notices.
	found, err := files.inspect(mode != readSealed)
	if err != nil {
		return nil, err
	}
	l := &layer{number: number, dir: dir, writable: mode == writeActive, files: files, tablesAtOpen: found.tables}
	for _, end := range found.logEnds {
		l.unflushed += end
	}
	if err := files.clear(found.logEnds); err != nil {
		return nil, err
	}
	if err := l.open(); err != nil {
		return nil, err
	}
	if l.tableCount() < found.tables {
		return nil, errors.Join(damaged("%s has a table that cannot be read", l), l.close())
	}
	if l.writable && l.unflushed > 0 {
		// Badger is turning the logs into tables. Until it has, the room that the
		// disk reports is not ours to use.
		if err := l.shut(); err != nil {
			return nil, err
		}
		return openLayer(storeDir, number, mode)
	}
	return l, nil
}

// createLayer makes an empty, writable layer.
func createLayer(storeDir string, number int) (*layer, error) {
	dir := layerDir(storeDir, number)
	l := &layer{number: number, dir: dir, writable: true, files: badgerFiles{dir: dir}}
	if err := checkRoom(storeDir, 0, LastResort); err != nil {
		return nil, err
	}
	if err := os.Mkdir(l.dir, 0o700); err != nil {
		return nil, err
	}
	if err := l.open(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(l.dir))
	}
	return l, nil
}

func (l *layer) open() (err error) {
	if l.writable {
		if err := checkRoom(l.dir, l.unflushed+l.unflushed/4, LastResort); err != nil {
			return err
		}
		defer l.files.makePrivate()
	}
	options := badgerOptions(l.dir).WithReadOnly(!l.writable).WithLogger(&l.guard)
	defer catchDamage(l.String(), &err)
	if l.db, err = badger.OpenManaged(options); err != nil {
		// Badger's errors keep no cause to tell a refusal from damage by.
		if _, readErr := os.ReadFile(filepath.Join(l.dir, badger.KeyRegistryFileName)); errors.Is(readErr, os.ErrPermission) {
			return readErr
		}
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return damaged("%s cannot be opened: %.200s", l, cause)
	}
	l.version.Store(l.db.MaxVersion())
	return nil
}

func (l *layer) String() string { return filepath.Base(l.dir) }

func (l *layer) close() error {
	if l.writable && l.unflushed > 0 {
		// Closing would die on a full disk. Everything is durable in the
		// write-ahead log, which the next open replays.
		if err := checkRoom(l.dir, l.unflushed, Reserve{Bytes: 256 << 10, Inodes: 2}); err != nil {
			return fmt.Errorf("leave %s unclosed: %w", l, err)
		}
	}
	return l.shut()
}

func (l *layer) shut() error {
	if l.writable {
		defer l.files.makePrivate()
	}
	return errors.Join(l.db.Close(), l.guard.err())
}

// remove closes the layer and deletes it.
func (l *layer) remove() error {
	if l.close() != nil {
		// A log that stays mapped would keep its room after it is deleted.
		files, _ := listBadgerFiles(l.dir)
		for _, log := range files.logs {
			_ = os.Truncate(log, 0)
		}
	}
	return os.RemoveAll(l.dir)
}

func (l *layer) bytesOnDisk() (total int64) {
	for _, level := range l.db.Levels() {
		total += level.Size
	}
	return total + l.unflushed
}

func (l *layer) tableCount() (total int) {
	for _, level := range l.db.Levels() {
		total += level.NumTables
	}
	return total
}

// keyCount is how many keys the tables hold by their own account. It reads
// their indexes unguarded, so they must have just been checked.
func (l *layer) keyCount() (total int) {
	for _, info := range l.db.Tables() {
		total += int(info.KeyCount)
	}
	return total
}

// view calls use with the value under key, which is valid only meanwhile.
func (l *layer) view(key []byte, use func(value []byte) error) (found bool, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a table may be cut short under its map
	defer catchDamage(l.String(), &err)
	txn := l.db.NewTransactionAt(l.version.Load(), false)
	defer txn.Discard()
	item, err := txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return false, nil
	} else if err != nil {
		return false, damaged("%s: %w", l, err)
	}
	return true, item.Value(use)
}

// each calls visit for the keys with the prefix, in order, and says which commit
// wrote each. The pair is valid only during the call.
func (l *layer) each(prefix []byte, visit func(p pair, version uint64) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a table may be cut short under its map
	defer catchDamage(l.String(), &err)
	txn := l.db.NewTransactionAt(l.version.Load(), false)
	defer txn.Discard()
	it := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer it.Close()
	for it.Rewind(); it.Valid() && err == nil; it.Next() {
		item := it.Item()
		err = item.Value(func(value []byte) error { return visit(pair{item.Key(), value}, item.Version()) })
	}
	return err
}

// pair is a key with its new value; nil deletes the key.
type pair struct{ key, value []byte }

// pairOverhead is more than Badger adds to a pair.
const pairOverhead = 100

func (p pair) size() int { return len(p.key) + len(p.value) + pairOverhead }

func sizeOf(pairs []pair) (size int) {
	for _, p := range pairs {
		size += p.size()
	}
	return size
}

// maxCommit is safely under what one Badger transaction holds.
const maxCommit = 1 << 20

// commit writes the pairs atomically and durably.
func (l *layer) commit(pairs []pair, reserve Reserve) error {
	size := int64(sizeOf(pairs))
	if size > maxCommit {
		return fmt.Errorf("%d bytes of records are too many for one write", size)
	}
	// Each byte is written twice: to the log now, and to a table later. In the
	// last resort the table can wait, unless the memtable is full.
	need := 2*size + l.unflushed
	if reserve == LastResort && l.unflushed < memTableSize {
		need = size
	}
	if err := cmp.Or(l.guard.err(), checkRoom(l.dir, need, reserve)); err != nil {
		return err
	}
	version := l.version.Load() + 1
	txn := l.db.NewTransactionAt(version-1, true)
	defer txn.Discard()
	for _, p := range pairs {
		var err error
		if p.value == nil {
			err = txn.Delete(p.key)
		} else {
			err = txn.Set(p.key, p.value)
		}
		if err != nil {
			return err
		}
	}
	l.unflushed = min(l.unflushed+size, memTableSize+maxCommit)
	if err := txn.CommitAt(version, nil); err != nil {
		return err
	}
	l.version.Store(version)
	if err := l.syncLogs(); err != nil {
		return err
	}
	// Only now, or power loss could leave a witness to a commit that never was.
	writeWitness(l.dir, version)
	return nil
}

// syncLogs makes up for Badger's msync, which stops at the drive's cache on
// macOS and does nothing on Windows.
func (l *layer) syncLogs() error {
	if runtime.GOOS == "linux" {
		return nil
	}
	files, err := listBadgerFiles(l.dir)
	if len(files.logs) == 0 {
		return err
	}
	return durable.SyncFile(files.logs[len(files.logs)-1])
}

// commitAll writes the pairs durably and in order, but not atomically.
func (l *layer) commitAll(pairs []pair, reserve Reserve) error {
	for len(pairs) > 0 {
		count, size := 1, pairs[0].size()
		for ; count < len(pairs) && size+pairs[count].size() <= maxCommit; count++ {
			size += pairs[count].size()
		}
		if err := l.commit(pairs[:count], reserve); err != nil {
			return err
		}
		pairs = pairs[count:]
	}
	return nil
}
