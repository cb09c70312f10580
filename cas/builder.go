package cas

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/ristretto/v2/z"
)

const (
	// A larger pack compresses better, and makes each of its blobs slower to
	// read. Only text gains much; trees, which are read most, are not text.
	textPackSize  = 128 << 10
	otherPackSize = 16 << 10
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

	text, other packer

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

// packer holds the pack that is being filled.
type packer struct {
	sync.Mutex
	pack *pack
	size int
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
	b.text.pack, b.text.size, b.other.pack, b.other.size = new(pack), textPackSize, new(pack), otherPackSize
	if err := b.stream.PrepareIncremental(); err != nil {
		return nil, errors.Join(err, b.discard())
	}
	return b, nil
}

// add takes a blob that the layer does not have yet. It does not keep the payload.
func (b *builder) add(id ID, blob stored) error {
	into := &b.other
	if looksLikeText(blob.payload) {
		into = &b.text
	}
	if len(blob.payload) >= into.size {
		alone := b.spare.Get().(*pack)
		alone.blobs = append(alone.blobs, packed{id, blob.header, 0, len(blob.payload)})
		return b.sealWith(alone, blob.payload)
	}

	into.Lock()
	var full *pack
	if len(into.pack.content)+len(blob.payload) > into.size {
		full, into.pack = into.pack, b.spare.Get().(*pack)
	}
	p := into.pack
	p.blobs = append(p.blobs, packed{id, blob.header, len(p.content), len(blob.payload)})
	p.content = append(p.content, blob.payload...)
	into.Unlock()
	if full == nil {
		return nil
	}
	return b.seal(full)
}

func looksLikeText(content []byte) bool {
	start := content[:min(len(content), 64)]
	for range utf8.UTFMax - 1 { // it may end within a character
		if utf8.Valid(start) {
			return true
		}
		start = start[:len(start)-1]
	}
	return utf8.Valid(start)
}

func (b *builder) seal(p *pack) error { return b.sealWith(p, p.content) }

// sealWith compresses a pack outside every lock, then numbers and sends it.
func (b *builder) sealWith(p *pack, content []byte) error {
	if len(p.blobs) == 0 {
		return nil
	}
	p.frame = compress(p.frame[:0], content)
	defer func() {
		p.content, p.blobs = p.content[:0], p.blobs[:0]
		b.spare.Put(p)
	}()

	b.mu.Lock()
	defer b.mu.Unlock()
	b.packs++
	for _, blob := range p.blobs {
		e := entry{header: blob.header, pack: b.packs, offset: blob.offset, length: blob.length}
		e.cost = int(int64(blob.length) * int64(len(p.frame)) / int64(max(len(content), 1)))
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
	// On a slow disk Badger would hold sixteen tables in memory. The wait has an
	// end, since a table that failed never arrives, and only a write says so.
	for wait := 0; wait < 1000 && b.sent-b.layer.bytesOnDisk()-int64(b.keys)*pairOverhead > 3*tableSize; wait++ {
		time.Sleep(2 * time.Millisecond)
	}
	if err := checkRoom(b.layer.dir, b.sent-b.layer.bytesOnDisk(), b.reserve); err != nil {
		return err
	}
	defer b.outbox.Reset()
	return b.stream.Write(b.outbox)
}

// finish makes the layer durable and returns it, open for reading.
func (b *builder) finish() (*layer, error) {
	if err := errors.Join(b.seal(b.text.pack), b.seal(b.other.pack)); err != nil {
		return nil, err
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
