package gitrepo

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// The layout of an index file, from gitformat-index(5).
const (
	headerSize     = 12
	statSize       = 40     // what precedes the object ID in an entry
	flagExtended   = 0x4000 // two more bytes of flags follow
	flagNameLength = 0x0FFF // all ones for a longer name
)

const (
	maxEntrySize = 32 << 10
	maxPathBytes = 1 << 30 // of all paths together; version 4 can expand a long way
	maxLinkSize  = 64 << 20
)

var errBadIndex = errors.New("damaged or unknown git index")

// An index is what one index file lists.
type index struct {
	entries   pathSet // as in the file, where a split index counts them by position
	irregular bool    // entries are not strictly ascending
	link      []byte  // the extension that makes this a split index
}

func (x *index) add(path []byte) {
	var last []byte
	if n := x.entries.len(); n > 0 {
		last = x.entries.at(n - 1)
	}
	x.irregular = x.irregular || bytes.Compare(last, path) >= 0
	x.entries.add(path)
}

// sortedPaths returns each path once. A merge conflict repeats a path, and a
// split index has nameless entries.
func (x *index) sortedPaths() pathSet {
	if !x.irregular {
		return x.entries
	}
	paths := make([][]byte, 0, x.entries.len())
	for i := range x.entries.len() {
		if path := x.entries.at(i); len(path) > 0 {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, bytes.Compare)
	var set pathSet
	for _, path := range slices.CompactFunc(paths, bytes.Equal) {
		set.add(path)
	}
	return set
}

// parseIndex reads an index of version 2, 3 or 4. Like git, it checks the
// structure but not the checksum, which would take longer than all the rest.
func parseIndex(file io.Reader, size int64, hashSize int) (*index, error) {
	size -= int64(hashSize)
	in := bufio.NewReaderSize(io.LimitReader(file, size), int(min(size, 4*maxEntrySize)))
	var header [headerSize]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return nil, err
	}
	version, count := binary.BigEndian.Uint32(header[4:]), int64(binary.BigEndian.Uint32(header[8:]))
	pathBytes := size - count*int64(statSize+hashSize+2)
	if string(header[:4]) != "DIRC" || version < 2 || version > 4 || pathBytes < 0 || max(pathBytes, count*8) > maxPathBytes {
		return nil, errBadIndex
	}

	x := &index{entries: pathSet{text: make([]byte, 0, pathBytes), ends: make([]uint32, 0, count)}}
	decoder := entryDecoder{flagsAt: statSize + hashSize, compressed: version == 4}
	for range count {
		data, _ := in.Peek(min(maxEntrySize, in.Size())) // short near the end; decode notices if too short
		width := decoder.decode(data)
		if width == 0 || len(x.entries.text) > maxPathBytes {
			return nil, errBadIndex
		}
		x.add(decoder.path)
		if _, err := in.Discard(width); err != nil {
			return nil, err
		}
	}
	return x, x.readExtensions(in)
}

type entryDecoder struct {
	flagsAt    int
	compressed bool   // each path is an edit of the one before, and is not padded
	path       []byte // of the entry last decoded
}

// decode reads the entry that starts data and returns its size, or 0 if it is damaged.
func (d *entryDecoder) decode(data []byte) int {
	at := d.flagsAt + 2
	if len(data) < at+2 {
		return 0
	}
	flags := binary.BigEndian.Uint16(data[d.flagsAt:])
	if flags&flagExtended != 0 {
		at += 2
	}
	keep := 0
	if d.compressed {
		drop := -1
		for more := true; more; at++ { // git's varint adds one for each further byte
			if at == len(data) {
				return 0
			}
			drop, more = (drop+1)<<7|int(data[at]&0x7F), data[at]&0x80 != 0
			if drop > len(d.path) {
				return 0
			}
		}
		keep = len(d.path) - drop
	}
	length := bytes.IndexByte(data[at:], 0)
	if length < 0 || min(keep+length, flagNameLength) != int(flags&flagNameLength) {
		return 0
	}
	d.path = append(d.path[:keep], data[at:at+length]...)
	if d.compressed {
		return at + length + 1
	}
	return (at + length + 8) &^ 7
}

func (x *index) readExtensions(in *bufio.Reader) error {
	for {
		var header [8]byte
		_, err := io.ReadFull(in, header[:])
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch name, size := string(header[:4]), binary.BigEndian.Uint32(header[4:]); {
		case name == "link" && size <= maxLinkSize:
			x.link = make([]byte, size)
			_, err = io.ReadFull(in, x.link)
		case name == "sdir", 'A' <= name[0] && name[0] <= 'Z': // a capital marks it optional
			_, err = in.Discard(int(size))
		default:
			err = errBadIndex
		}
		if err != nil {
			return err
		}
	}
}
