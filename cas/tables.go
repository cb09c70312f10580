package cas

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
	"github.com/dgraph-io/ristretto/v2/z"
	"golang.org/x/sync/errgroup"

	"github.com/undo-engine/undo/cas/durable"
)

// tableSize is where a table is closed. Each is built in memory, and each slows
// every open by a tenth of a millisecond.
const tableSize = 12 << 20

// tableWriter makes a Badger database of pairs that come in key order. Badger's
// own stream writer needs the database open, copies each pair four times, and
// writes through memory maps, where a full disk is a fatal signal.
type tableWriter struct {
	dir     string
	reserve Reserve
	options table.Options

	filling *table.Builder
	filled  int
	// tables and keys count what has been added.
	tables, keys int

	// One table at a time is saved, through the buffer, while the next fills.
	saving *errgroup.Group
	failed context.Context
	buffer []byte
}

func newTableWriter(dir string, reserve Reserve) (*tableWriter, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	usual := badgerOptions(dir)
	w := &tableWriter{dir: dir, reserve: reserve, options: table.Options{
		TableSize: 1 << 19, // only where its memory starts
		BlockSize: usual.BlockSize, BloomFalsePositive: usual.BloomFalsePositive, AllocPool: z.NewAllocatorPool(2),
	}}
	w.saving, w.failed = errgroup.WithContext(context.Background())
	w.saving.SetLimit(1)
	return w, nil
}

// add does not keep the pair. It waits if the disk has fallen behind.
func (w *tableWriter) add(p pair) error {
	if w.filling == nil {
		w.filling, w.filled = table.NewTableBuilder(w.options), 0
	}
	w.filling.Add(y.KeyWithTs(p.key, 1), y.ValueStruct{Value: p.value}, 0)
	w.keys++
	if w.filled += p.size(); w.filled >= tableSize {
		w.closeTable()
	}
	return context.Cause(w.failed)
}

func (w *tableWriter) closeTable() {
	w.tables++
	full, path := w.filling, table.NewFilename(uint64(w.tables), w.dir)
	w.filling = nil
	w.saving.Go(func() error {
		defer full.Close()
		content := full.Done()
		if err := checkRoom(w.dir, int64(content.Size), w.reserve); err != nil {
			return err
		}
		if content.Size > len(w.buffer) {
			w.buffer = make([]byte, content.Size+content.Size/8)
		}
		return durable.Create(path, w.buffer[:content.Copy(w.buffer)])
	})
}

// finish makes the database durable.
func (w *tableWriter) finish() error {
	if w.filling != nil {
		w.closeTable()
	}
	err := durable.Create(filepath.Join(w.dir, badger.ManifestFilename), encodeBadgerManifest(w.tables))
	if err = errors.Join(err, w.stop()); err != nil {
		return err
	}
	return durable.SyncDir(w.dir)
}

// stop waits for the table that is being saved, and frees the writer's memory.
func (w *tableWriter) stop() error {
	err := w.saving.Wait()
	if w.filling != nil {
		w.filling.Close()
	}
	w.options.AllocPool.Release()
	w.filling, w.options.AllocPool, w.buffer = nil, nil, nil
	return err
}
