package cas

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"

	"github.com/undo-engine/undo/cas/space"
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
	// unflushed is how much Badger will write when the layer is closed.
	unflushed int64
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
	if errors.Is(err, os.ErrNotExist) {
		return nil, damaged("%s is missing", filepath.Base(dir))
	} else if err != nil {
		return nil, err
	}
	// An unreadable block in the active layer would let an older record show
	// through. In a sealed one it only loses blobs, which a read notices.
	tables, err := files.inspect(dir, mode != readSealed)
	if err != nil {
		return nil, err
	}
	l := &layer{number: number, dir: dir, writable: mode == writeActive || len(files.logs) > 0}
	for _, log := range files.logs {
		size, _ := space.Used(log)
		l.unflushed += size
	}
	if err := files.dispose(); err != nil {
		return nil, err
	}
	if err := l.open(); err != nil {
		return nil, err
	}
	if len(l.db.Tables()) < tables {
		return nil, errors.Join(damaged("%s has a table that cannot be read", l), l.close())
	}
	return l, nil
}

// createLayer makes an empty, writable layer.
func createLayer(storeDir string, number int, tune ...func(*badger.Options)) (*layer, error) {
	l := &layer{number: number, dir: layerDir(storeDir, number), writable: true}
	if err := os.Mkdir(l.dir, 0o700); err != nil {
		return nil, err
	}
	if err := l.open(tune...); err != nil {
		return nil, errors.Join(err, os.RemoveAll(l.dir))
	}
	return l, nil
}

func (l *layer) open(tune ...func(*badger.Options)) (err error) {
	if l.writable {
		if err := checkRoom(l.dir, l.unflushed, LastResort); err != nil {
			return err
		}
	}
	options := badgerOptions(l.dir).WithReadOnly(!l.writable)
	for _, apply := range tune {
		apply(&options)
	}
	defer catchDamage(l.String(), &err)
	if l.db, err = badger.OpenManaged(options); err != nil {
		// Badger's errors keep no cause to tell a refusal from damage by.
		if _, readErr := os.ReadFile(filepath.Join(l.dir, badger.KeyRegistryFileName)); errors.Is(readErr, os.ErrPermission) {
			return readErr
		}
		return damaged("%s cannot be opened: %.200s", l, err)
	}
	l.version.Store(l.db.MaxVersion())
	return nil
}

func (l *layer) String() string { return filepath.Base(l.dir) }

func (l *layer) close() error {
	if l.unflushed > 0 {
		// Closing would die on a full disk. Everything is durable in the
		// write-ahead log, which the next open replays.
		if err := checkRoom(l.dir, l.unflushed, Reserve{Bytes: 64 << 10, Inodes: 1}); err != nil {
			return fmt.Errorf("leave %s unclosed: %w", l, err)
		}
	}
	return l.db.Close()
}

// remove closes the layer and deletes it.
func (l *layer) remove() error { return errors.Join(l.close(), os.RemoveAll(l.dir)) }

func (l *layer) bytesOnDisk() (total int64) {
	for _, info := range l.db.Tables() {
		total += int64(info.OnDiskSize)
	}
	return total + l.unflushed
}

// keyCount is how many keys the tables hold by their own account.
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

// each calls visit for the keys with the prefix, in order. Key and value are
// valid only during the call.
func (l *layer) each(prefix []byte, visit func(key, value []byte) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a table may be cut short under its map
	defer catchDamage(l.String(), &err)
	txn := l.db.NewTransactionAt(l.version.Load(), false)
	defer txn.Discard()
	it := txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
	defer it.Close()
	for it.Rewind(); it.Valid() && err == nil; it.Next() {
		item := it.Item()
		err = item.Value(func(value []byte) error { return visit(item.Key(), value) })
	}
	return err
}

// pair is a key with its new value; nil deletes the key.
type pair struct{ key, value []byte }

// pairOverhead is more than Badger adds to a pair.
const pairOverhead = 100

func (p pair) size() int { return len(p.key) + len(p.value) + pairOverhead }

// maxCommit is safely under what one Badger transaction holds.
const maxCommit = 1 << 20

// commit writes the pairs atomically and durably.
func (l *layer) commit(pairs []pair, reserve Reserve) error {
	var size int64
	for _, p := range pairs {
		size += int64(p.size())
	}
	if size > maxCommit {
		return fmt.Errorf("%d bytes of records are too many for one write", size)
	}
	// Each byte is written twice: to the log now, and to a table later.
	if err := checkRoom(l.dir, 2*size+l.unflushed, reserve); err != nil {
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
	return nil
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
