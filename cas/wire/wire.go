// Package wire reads and writes the fields of the store's binary encodings.
// Each value has exactly one encoding, so whatever a [Reader] accepts is
// written back as the same bytes. Start at [NewReader].
package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"unsafe"
)

// ErrMalformed marks bytes that no writer produced.
var ErrMalformed = errors.New("malformed data")

// AppendInt appends a number that is not negative.
func AppendInt[N ~int | ~int64 | ~uint8 | ~uint16 | ~uint32](dst []byte, n N) []byte {
	return binary.AppendUvarint(dst, uint64(n))
}

// AppendUint64 appends eight bytes.
func AppendUint64(dst []byte, n uint64) []byte { return binary.LittleEndian.AppendUint64(dst, n) }

// AppendBool appends one byte.
func AppendBool(dst []byte, on bool) []byte {
	if on {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// AppendString appends a length and that many bytes.
func AppendString(dst []byte, text string) []byte {
	return append(AppendInt(dst, len(text)), text...)
}

// AppendList appends a count and that many items.
func AppendList[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = AppendInt(dst, len(items))
	for _, item := range items {
		dst = appendItem(dst, item)
	}
	return dst
}

// Reader takes fields off the front of its input. After the first bad field
// every method returns a zero value, so a decoder checks only [Reader.Close].
type Reader struct {
	rest   string
	failed bool
}

// NewReader copies data once; the strings that it returns share that copy.
func NewReader(data []byte) *Reader { return NewTextReader(string(data)) }

// NewTextReader reads fields that [Reader.Text] returned.
func NewTextReader(text string) *Reader { return &Reader{rest: text} }

// Consume is [NewReader] without the copy. Data must never change afterwards.
func Consume(data []byte) *Reader {
	return NewTextReader(unsafe.String(unsafe.SliceData(data), len(data)))
}

// Require fails the reader unless ok.
func (r *Reader) Require(ok bool) {
	if !ok {
		r.rest, r.failed = "", true
	}
}

// Failed reports whether a field was bad.
func (r *Reader) Failed() bool { return r.failed }

// Len is the number of bytes left.
func (r *Reader) Len() int { return len(r.rest) }

// Close reports a bad field, or bytes left over.
func (r *Reader) Close() error {
	if r.failed || r.rest != "" {
		return ErrMalformed
	}
	return nil
}

// Take returns the next n bytes.
func (r *Reader) Take(n int) string {
	if r.Require(n <= len(r.rest)); r.failed {
		return ""
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

// Int64 reads what [AppendInt] wrote.
func (r *Reader) Int64() int64 {
	var n int64
	for i := 0; i < len(r.rest) && i < 9; i++ {
		b := r.rest[i]
		n |= int64(b&0x7f) << (7 * i)
		if b < 0x80 {
			if b == 0 && i > 0 {
				break // padded with zeros
			}
			r.rest = r.rest[i+1:]
			return n
		}
	}
	r.Require(false)
	return 0
}

// UpTo reads a number that is at most limit.
func (r *Reader) UpTo(limit int) int {
	n := r.Int64()
	if r.Require(n <= int64(limit)); r.failed {
		return 0
	}
	return int(n)
}

// Int reads a number that fits in an int on every platform.
func (r *Reader) Int() int { return r.UpTo(math.MaxInt32) }

// Uint64 reads what [AppendUint64] wrote.
func (r *Reader) Uint64() uint64 {
	var b [8]byte
	copy(b[:], r.Take(len(b)))
	return binary.LittleEndian.Uint64(b[:])
}

// Bool reads what [AppendBool] wrote.
func (r *Reader) Bool() bool { return r.UpTo(1) == 1 }

// Text reads what [AppendString] wrote.
func (r *Reader) Text() string { return r.Take(r.Int()) }

// Hash reads 32 bytes.
func (r *Reader) Hash() (hash [32]byte) {
	copy(hash[:], r.Take(len(hash)))
	return hash
}

// List reads what [AppendList] wrote.
func List[T any](r *Reader, readItem func(*Reader) T) []T {
	count := r.UpTo(r.Len())
	var items []T
	for len(items) < count && !r.failed {
		// A count is only a claim, so it is believed in proportion to what has been read.
		if len(items) == cap(items) {
			items = slices.Grow(items, min(count-len(items), 4096+16*len(items)))
		}
		items = append(items, readItem(r))
	}
	return items
}
