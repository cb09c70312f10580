package cas

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	chunkers "github.com/PlakarKorp/go-cdc-chunkers"
	_ "github.com/PlakarKorp/go-cdc-chunkers/chunkers/fastcdc" // registers itself
	"github.com/zeebo/blake3"
	"golang.org/x/sync/errgroup"
)

// SmallBlob is the size of the largest blob that is stored in one piece.
const SmallBlob = maxChunk

// Chunk boundaries follow the content, so an insertion changes few chunks.
// Changing these numbers loses no data, only sharing with older chunks.
const (
	minChunk = 128 << 10
	maxChunk = 512 << 10
)

var (
	splitters = sync.Pool{New: func() any {
		return must(chunkers.NewChunker("fastcdc", nil, &chunkers.ChunkerOpts{MinSize: minChunk, NormalSize: 2 * minChunk, MaxSize: maxChunk}))
	}}
	chunkBuffers = sync.Pool{New: func() any { return new([maxChunk]byte) }}
)

// PutStream adds all of r as one chunked blob, in constant memory. It is for
// content larger than [SmallBlob]. Like is as for [Writer.Put].
func (w *Writer) PutStream(r io.Reader, like ID) (id ID, size int64, err error) {
	hasher := blake3.New()
	counted := &counter{}
	earlier := w.store.earlierChunks(like)
	chunks, err := w.putChunks(io.TeeReader(r, io.MultiWriter(hasher, counted)), earlier)
	if id, size = ID(hasher.Sum(nil)), counted.bytes; err != nil || len(chunks) == 1 {
		return id, size, err // an only chunk is the blob
	}
	list := make([]byte, 0, len(chunks)*len(id))
	for _, chunk := range chunks {
		list = append(list, chunk[:]...)
	}
	listID, err := w.Put(list, earlier.list)
	if err != nil || size == 0 {
		return id, size, err // an empty list is the empty blob
	}
	return id, size, w.put(pendingBlob{id: id, stored: stored{header: header{form: chunked, size: size, ref: listID}}}, ID{})
}

// putChunks cuts on this goroutine, and stores on others.
func (w *Writer) putChunks(r io.Reader, earlier *earlierChunks) ([]*ID, error) {
	split := splitters.Get().(*chunkers.Chunker)
	defer splitters.Put(split)
	split.Reset(r)

	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	var ids []*ID
	for failed.Err() == nil {
		// The last chunk may come with the end of the input, or before it.
		chunk, err := split.Next()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, errors.Join(err, group.Wait())
		} else if len(chunk) == 0 {
			break
		}
		i, id, buffer := len(ids), new(ID), chunkBuffers.Get().(*[maxChunk]byte)
		ids, chunk = append(ids, id), append(buffer[:0], chunk...)
		group.Go(func() error {
			defer chunkBuffers.Put(buffer)
			*id = Sum(chunk)
			return w.put(wholeBlob(*id, chunk), earlier.counterpart(i, *id))
		})
	}
	return ids, group.Wait()
}

// earlierChunks pairs the chunks of a large blob with those of an earlier version.
type earlierChunks struct {
	list   ID
	chunks []ID
	index  map[ID]int
	// drift is how far the earlier index was ahead at the last chunk that both have.
	drift atomic.Int64
}

// earlierChunks are none if that version was small, or cannot be read.
func (s *Store) earlierChunks(like ID) *earlierChunks {
	earlier := &earlierChunks{index: make(map[ID]int)}
	if blob, _, err := s.find(like); err == nil && blob.form == chunked {
		earlier.list = blob.ref
		earlier.chunks, _ = s.chunksOf(blob.header, 0)
	}
	for i, id := range earlier.chunks {
		earlier.index[id] = i
	}
	return earlier
}

// counterpart returns the chunk that the new chunk i most likely replaces, if any.
func (e *earlierChunks) counterpart(i int, id ID) ID {
	if was, kept := e.index[id]; kept {
		e.drift.Store(int64(was - i))
	} else if was := i + int(e.drift.Load()); was >= 0 && was < len(e.chunks) {
		return e.chunks[was]
	}
	return ID{}
}

type counter struct{ bytes int64 }

func (c *counter) Write(data []byte) (int, error) {
	c.bytes += int64(len(data))
	return len(data), nil
}

// SumStream returns the ID and the size of all of r.
func SumStream(r io.Reader) (ID, int64, error) {
	hasher := blake3.New()
	size, err := io.CopyBuffer(hasher, struct{ io.Reader }{r}, make([]byte, minChunk))
	return ID(hasher.Sum(nil)), size, err
}
