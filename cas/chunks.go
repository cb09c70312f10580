package cas

import (
	"errors"
	"io"
	"sync"

	"github.com/restic/chunker"
	"github.com/zeebo/blake3"
)

// SmallBlob is the size of the largest blob that is stored in one piece.
const SmallBlob = maxChunk

// Chunk boundaries follow the content, so an insertion changes few chunks.
// Changing these numbers loses no data, only sharing with older chunks.
const (
	minChunk    = 128 << 10
	maxChunk    = 512 << 10
	averageBits = 16
	polynomial  = 0x3DA3358B4DC173
)

type splitter struct {
	*chunker.Chunker
	buffer []byte
}

var splitters = sync.Pool{New: func() any {
	return &splitter{chunker.New(nil, polynomial), make([]byte, 0, maxChunk)}
}}

// PutStream adds all of r as one chunked blob, in constant memory. It is for
// content larger than [SmallBlob].
func (w *Writer) PutStream(r io.Reader) (id ID, size int64, err error) {
	split := splitters.Get().(*splitter)
	defer splitters.Put(split)
	split.ResetWithBoundaries(r, polynomial, minChunk, maxChunk)
	split.SetAverageBits(averageBits)

	hasher := blake3.New()
	var list []byte
	for {
		chunk, err := split.Next(split.buffer)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return ID{}, 0, err
		}
		chunkID, err := w.Put(chunk.Data, ID{})
		if err != nil {
			return ID{}, 0, err
		}
		_, _ = hasher.Write(chunk.Data)
		list = append(list, chunkID[:]...)
		size += int64(len(chunk.Data))
	}
	id = ID(hasher.Sum(nil))
	if len(list) == len(id) {
		return id, size, nil // the only chunk is the blob
	}
	if size == 0 {
		id, err = w.Put(nil, ID{})
		return id, 0, err
	}
	listID, err := w.Put(list, ID{})
	if err != nil {
		return ID{}, 0, err
	}
	return id, size, w.put(pendingBlob{id: id, stored: stored{header: header{form: chunked, size: size, ref: listID}}})
}

// SumStream returns the ID and the size of all of r.
func SumStream(r io.Reader) (ID, int64, error) {
	hasher := blake3.New()
	size, err := io.CopyBuffer(hasher, struct{ io.Reader }{r}, make([]byte, minChunk))
	return ID(hasher.Sum(nil)), size, err
}
