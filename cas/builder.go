package cas

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync"
	"unicode/utf8"
)

const (
	// A larger pack compresses better, and makes each of its blobs slower to
	// read. Only text gains much; trees, which are read most, are not text.
	textPackSize  = 128 << 10
	otherPackSize = 16 << 10
)

// builder writes a sealed layer. Its add is safe for concurrent use.
type builder struct {
	storeDir string
	number   int
	spare    sync.Pool // of *pack

	text, other packer

	mu     sync.Mutex
	index  []indexed
	packs  int
	tables *tableWriter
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
	if err := checkRoom(s.dir, 0, reserve); err != nil {
		return nil, err
	}
	b := &builder{storeDir: s.dir, number: s.nextLayer()}
	b.spare.New = func() any { return new(pack) }
	b.text.pack, b.text.size, b.other.pack, b.other.size = new(pack), textPackSize, new(pack), otherPackSize
	var err error
	if b.tables, err = newTableWriter(layerDir(s.dir, b.number), reserve); err != nil {
		return nil, err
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

// sealWith compresses a pack outside every lock, then numbers and writes it.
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
	return b.tables.add(pair{packKey(b.packs), p.frame})
}

// finish makes the layer durable and returns it, open for reading.
func (b *builder) finish() (*layer, error) {
	if err := errors.Join(b.seal(b.text.pack), b.seal(b.other.pack)); err != nil {
		return nil, err
	}
	slices.SortFunc(b.index, func(x, y indexed) int { return bytes.Compare(x.id[:], y.id[:]) })
	for _, blob := range b.index {
		if err := b.tables.add(pair{blobKey(blob.id), blob.value}); err != nil {
			return nil, err
		}
	}
	if err := b.tables.finish(); err != nil {
		return nil, err
	}
	l, err := openLayer(b.storeDir, b.number, readSealed)
	if err == nil && l.keyCount() != b.tables.keys {
		return nil, errors.Join(damaged("new %s lost keys as it was written", l), l.close())
	}
	return l, err
}

// discard deletes the layer, which the manifest must not name.
func (b *builder) discard() error {
	_ = b.tables.stop() // whatever it could not write is not wanted
	return os.RemoveAll(b.tables.dir)
}
