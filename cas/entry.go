package cas

import (
	"encoding/binary"

	"github.com/undo-engine/undo/cas/wire"
)

// The first byte of a Badger key says what it holds. A sealed layer is written
// in key order, and its index is only known once its packs are.
const (
	packPrefix   = 'a'
	blobPrefix   = 'b'
	recordPrefix = 'r'
)

func blobKey(id ID) []byte { return append([]byte{blobPrefix}, id[:]...) }

func packKey(number int) []byte {
	return binary.BigEndian.AppendUint32([]byte{packPrefix}, uint32(number))
}

// form is how a blob's content is put together.
type form uint8

const (
	whole   form = iota // the payload is the content
	delta               // the payload says how to make it from blob ref, a whole one
	chunked             // there is no payload; blob ref lists the IDs of the chunks
)

// header is what a blob is, wherever its payload lies.
type header struct {
	form form
	size int64
	ref  ID
}

// entry is the value under a blob's key.
type entry struct {
	header
	// In the active layer the payload is inline, compressed if the form is whole.
	inline []byte
	// In a sealed layer it is a stretch of a pack. Packs are numbered from one.
	pack, offset, length int
	// cost is about how many bytes the payload takes on disk.
	cost int
}

func (e entry) encode() []byte {
	out := wire.AppendInt(make([]byte, 0, 48+len(e.inline)), e.form)
	out = wire.AppendInt(out, e.size)
	if e.form != whole {
		out = append(out, e.ref[:]...)
	}
	if out = wire.AppendInt(out, e.pack); e.pack == 0 {
		return append(out, e.inline...)
	}
	for _, n := range []int{e.offset, e.length, e.cost} {
		out = wire.AppendInt(out, n)
	}
	return out
}

// maxEntryHead is more than everything in an entry but its inline payload.
const maxEntryHead = 64

// decodeEntry returns an entry whose inline payload is a part of value.
func decodeEntry(value []byte) (entry, error) {
	head := value[:min(len(value), maxEntryHead)]
	r := wire.NewReader(head)
	var e entry
	e.form, e.size = form(r.UpTo(int(chunked))), r.Int64()
	if e.form != whole {
		e.ref = r.Hash()
	}
	if e.pack = r.Int(); e.pack == 0 {
		e.inline = value[len(head)-r.Len():]
		e.cost = len(e.inline)
		r.Take(r.Len())
	} else {
		e.offset, e.length, e.cost = r.UpTo(maxFrame), r.UpTo(maxFrame), r.Int()
	}
	return e, r.Close()
}
