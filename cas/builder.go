package cas

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/ristretto/v2/z"
)

const (
	// packSize is where a pack is closed. Larger packs compress better, and
	// make one file slower to read.
	packSize = 128 << 10
	// tableSize is where a Badger table is closed. Each is built in memory.
	tableSize = 8 << 20
	// sendSize is how much is handed to Badger at a time.
	sendSize = 256 << 10
)

// builder writes a sealed layer. Its add is safe for concurrent use.
type builder struct {
	layer   *layer
	reserve Reserve
	spare   sync.Pool // of *pack

	fillMu  sync.Mutex
	filling *pack

	mu       sync.Mutex
	index    []indexed
	packs    int
	stream   *badger.StreamWriter
	outbox   *z.Buffer
	table    uint32 // each table is a stream of its own, so that Badger returns its errors instead of panicking
	inTable  int
	sent     int64
	keys     int
	finished bool
}

// pack is the payloads of neighbouring blobs, compressed together.
type pack struct {
	content, frame []byte
	blobs          []packed
}

type packed struct {
	id ID
	header
	offset, length int
}

// indexed is a blob's encoded entry.
type indexed struct {
	id    ID
	value []byte
}

func (s *Store) newBuilder(reserve Reserve) (*builder, error) {
	if err := s.prepareDir(); err != nil {
		return nil, err
	}
	l, err := createLayer(s.dir, s.nextLayer(), func(options *badger.Options) {
		options.BaseTableSize, options.TableSizeMultiplier = tableSize+2*maxValue, 1
	})
	if err != nil {
		return nil, err
	}
	b := &builder{layer: l, reserve: reserve, stream: l.db.NewStreamWriter(), outbox: z.NewBuffer(2*sendSize, "layer")}
	b.spare.New = func() any { return new(pack) }
	b.filling = new(pack)
	if err := b.stream.PrepareIncremental(); err != nil {
		return nil, errors.Join(err, b.discard())
	}
	return b, nil
}

// add takes a blob that the layer does not have yet. It does not keep the payload.
func (b *builder) add(id ID, blob stored) error {
	b.fillMu.Lock()
	p := b.filling
	p.blobs = append(p.blobs, packed{id, blob.header, len(p.content), len(blob.payload)})
	p.content = append(p.content, blob.payload...)
	full := len(p.content) >= packSize
	if full {
		b.filling = b.spare.Get().(*pack)
	}
	b.fillMu.Unlock()
	if !full {
		return nil
	}
	return b.seal(p)
}

// seal compresses a pack outside every lock, then numbers and sends it.
func (b *builder) seal(p *pack) error {
	p.frame = compress(p.frame[:0], p.content)
	defer func() {
		p.content, p.blobs = p.content[:0], p.blobs[:0]
		b.spare.Put(p)
	}()

	b.mu.Lock()
	defer b.mu.Unlock()
	b.packs++
	for _, blob := range p.blobs {
		e := entry{header: blob.header, pack: b.packs, offset: blob.offset, length: blob.length}
		e.cost = int(int64(blob.length) * int64(len(p.frame)) / int64(max(len(p.content), 1)))
		b.index = append(b.index, indexed{blob.id, bytes.Clone(e.encode())})
	}
	return b.send(pair{packKey(b.packs), p.frame})
}

// send passes on the next pair in key order.
func (b *builder) send(p pair) error {
	badger.KVToBuffer(&pb.KV{Key: p.key, Value: p.value, Version: 1, StreamId: b.table}, b.outbox)
	b.keys++
	b.sent += int64(p.size())
	if b.inTable += p.size(); b.inTable >= tableSize {
		badger.KVToBuffer(&pb.KV{StreamId: b.table, StreamDone: true}, b.outbox)
		b.table, b.inTable = b.table+1, 0
	} else if b.outbox.LenNoPadding() < sendSize {
		return nil
	}
	return b.flush()
}

func (b *builder) flush() error {
	if err := checkRoom(b.layer.dir, b.sent-b.layer.bytesOnDisk(), b.reserve); err != nil {
		return err
	}
	defer b.outbox.Reset()
	return b.stream.Write(b.outbox)
}

// finish makes the layer durable and returns it, open for reading.
func (b *builder) finish() (*layer, error) {
	if len(b.filling.blobs) > 0 {
		if err := b.seal(b.filling); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(b.index, func(x, y indexed) int { return bytes.Compare(x.id[:], y.id[:]) })
	for _, blob := range b.index {
		if err := b.send(pair{blobKey(blob.id), blob.value}); err != nil {
			return nil, err
		}
	}
	if err := b.flush(); err != nil {
		return nil, err
	}
	b.finished = true
	if err := errors.Join(b.stream.Flush(), b.outbox.Release(), b.layer.close()); err != nil {
		return nil, err
	}
	// Only a writer needs this file, which looks a megabyte long.
	if err := os.Remove(filepath.Join(b.layer.dir, "DISCARD")); err != nil {
		return nil, err
	}
	l, err := openLayer(filepath.Dir(b.layer.dir), b.layer.number, readSealed)
	if err == nil && l.keyCount() != b.keys {
		return nil, errors.Join(damaged("new %s lost keys as it was written", l), l.close())
	}
	return l, err
}

// discard deletes the layer, which the manifest must not name.
func (b *builder) discard() (err error) {
	if !b.finished {
		b.finished = true
		b.stream.Cancel()
		err = errors.Join(b.outbox.Release(), b.layer.close())
	}
	return errors.Join(err, os.RemoveAll(b.layer.dir))
}
