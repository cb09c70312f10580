package cas

import (
	"encoding/binary"
	"math/bits"

	"github.com/undo-engine/undo/cas/wire"
)

// A delta is a list of steps, each a string to insert and then the length and
// offset of a stretch of the base to copy. zstd with the base as its dictionary
// would do, but it spends 70 µs on setting up, for each of the dozens of small
// objects in a snapshot.

// deltaBlock is the shortest stretch of the base that is looked for.
const deltaBlock = 16

// makeDelta returns how to make content from base, or nil if that takes more
// than limit bytes.
func makeDelta(base, content []byte, limit int) (delta []byte) {
	// blocks holds, by hash, one more than the offset of a block of the base.
	width := bits.Len(uint(len(base)/deltaBlock)) + 1
	blocks := make([]int32, 1<<width)
	slot := func(block []byte) *int32 {
		const odd = 0x9e3779b97f4a7c15
		return &blocks[(binary.LittleEndian.Uint64(block)*odd+binary.LittleEndian.Uint64(block[8:]))*odd>>(64-width)]
	}
	for offset := len(base) - len(base)%deltaBlock - deltaBlock; offset >= 0; offset -= deltaBlock {
		*slot(base[offset:]) = int32(offset + 1)
	}

	done, drift := 0, 0
	for at := 0; at+deltaBlock <= len(content); {
		// After an edit that kept the length, the base goes on where it left off.
		from, length := at+drift, 0
		if from < len(base) {
			length = commonPrefix(base[from:], content[at:])
		}
		if found := int(*slot(content[at:])); length < deltaBlock && found > 0 {
			from, length = found-1, commonPrefix(base[found-1:], content[at:])
		}
		if length < deltaBlock {
			// Where nothing matches the strides grow. Odd ones still meet a block's start.
			if at += (at-done)>>8 | 1; len(delta)+at-done > limit {
				return nil
			}
			continue
		}
		for ; at > done && from > 0 && content[at-1] == base[from-1]; length++ {
			at, from = at-1, from-1
		}
		delta = appendStep(delta, content[done:at], length, from)
		at, done, drift = at+length, at+length, from-at
	}
	if delta = appendStep(delta, content[done:], 0, 0); len(delta) > limit {
		return nil
	}
	return delta
}

func appendStep(delta, insert []byte, length, offset int) []byte {
	return wire.AppendInt(wire.AppendInt(append(wire.AppendInt(delta, len(insert)), insert...), length), offset)
}

func commonPrefix(a, b []byte) (n int) {
	for ; n+8 <= len(a) && n+8 <= len(b); n += 8 {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// applyDelta refuses a delta that makes more than size bytes.
func applyDelta(base, delta []byte, size int64) ([]byte, error) {
	content := make([]byte, 0, min(size, maxChunk))
	r := wire.NewReader(delta)
	for r.Len() > 0 {
		insert := r.Take(r.UpTo(cap(content) - len(content)))
		content = append(content, insert...)
		length := r.UpTo(min(len(base), cap(content)-len(content)))
		offset := r.UpTo(len(base) - length)
		content = append(content, base[offset:offset+length]...)
	}
	return content, r.Close()
}
