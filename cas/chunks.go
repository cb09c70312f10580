package cas

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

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
// content larger than [SmallBlob].
func (w *Writer) PutStream(r io.Reader) (id ID, size int64, err error) {
	hasher := blake3.New()
	counted := &counter{}
	chunks, err := w.putChunks(io.TeeReader(r, io.MultiWriter(hasher, counted)))
	if id, size = ID(hasher.Sum(nil)), counted.bytes; err != nil || len(chunks) == 1 {
		return id, size, err // an only chunk is the blob
	}
	list := make([]byte, 0, len(chunks)*len(id))
	for _, chunk := range chunks {
		list = append(list, chunk[:]...)
	}
	listID, err := w.Put(list, ID{})
	if err != nil || size == 0 {
		return id, size, err // an empty list is the empty blob
	}
	return id, size, w.put(pendingBlob{id: id, stored: stored{header: header{form: chunked, size: size, ref: listID}}})
}

// putChunks cuts on this goroutine, and stores on others.
func (w *Writer) putChunks(r io.Reader) ([]*ID, error) {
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
		id, buffer := new(ID), chunkBuffers.Get().(*[maxChunk]byte)
		ids, chunk = append(ids, id), append(buffer[:0], chunk...)
		group.Go(func() (err error) {
			defer chunkBuffers.Put(buffer)
			*id, err = w.Put(chunk, ID{})
			return err
		})
	}
	return ids, group.Wait()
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
