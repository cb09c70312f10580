package cas

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/badger/v4/y"
	"google.golang.org/protobuf/proto"
)

// Badger's own readers stop at the first damage, and some then delete what
// follows it. These read the same files as plain bytes, and change nothing.

// The flags of a Badger entry.
const (
	flagDeleted   = 1 << 0
	flagInCommit  = 1 << 6
	flagEndCommit = 1 << 7
)

const (
	logHeaderSize = 20
	// manifestHeader is Badger's mark and the version of its format.
	manifestHeader = "Bdgr\x00\x00\x00\x08"
	// maxManifestEntry is more than the entry that adds one table.
	maxManifestEntry = 40
	// versionSize is the length of the version at the end of a stored key.
	versionSize = 8
)

// rawEntry is a pair as a Badger file holds it. It shares the file's bytes.
type rawEntry struct {
	pair
	version uint64
	flags   byte
	// suspect is set if the entry's block fails its check.
	suspect bool
}

func newRawEntry(key, value []byte, flags byte) rawEntry {
	if flags&flagDeleted != 0 {
		value = nil
	}
	return rawEntry{pair: pair{y.ParseKey(key), value}, version: y.ParseTs(key), flags: flags}
}

func castagnoli(data []byte) uint32 { return crc32.Checksum(data, y.CastagnoliCrcTable) }

// logEntry decodes the entry at the start of data: flags, a zero, the lengths of
// key and value, a zero, the key, the value and a checksum. Its size is zero if
// there is none.
func logEntry(data []byte) (e rawEntry, size int) {
	if len(data) < 2 || data[0]&(flagInCommit|flagEndCommit) == 0 || data[1] != 0 {
		return rawEntry{}, 0
	}
	var fields [3]uint64
	at := 2
	for i := range fields {
		var width int
		if fields[i], width = binary.Uvarint(data[at:]); width <= 0 || fields[i] > maxValue {
			return rawEntry{}, 0
		}
		at += width
	}
	value := at + int(fields[0])
	end := value + int(fields[1])
	if fields[0] <= versionSize || fields[2] != 0 || end+crc32.Size > len(data) || castagnoli(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return rawEntry{}, 0
	}
	return newRawEntry(data[at:value], data[value:end], data[0]), end + crc32.Size
}

// wholeCommits yields the version and the end of each commit that Badger would replay.
func wholeCommits(log []byte) iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		for at := logHeaderSize; at < len(log); {
			e, size := logEntry(log[at:])
			if at += size; size == 0 || e.flags&flagEndCommit != 0 && !yield(e.version, at) {
				return
			}
		}
	}
}

// logEntries returns every pair that can be found in a log, past any damage.
// It is unbroken if nothing had to be passed over on the way to one.
func logEntries(log []byte) (entries []rawEntry, unbroken bool) {
	unbroken = true
	for at, expected := logHeaderSize, logHeaderSize; at < len(log); {
		e, size := logEntry(log[at:])
		if size == 0 {
			at++
			continue
		}
		if e.flags&flagEndCommit == 0 {
			entries = append(entries, e)
		}
		unbroken = unbroken && at == expected
		at, expected = at+size, at+size
	}
	return entries, unbroken
}

// wholeManifest returns where the whole entries of a Badger manifest end. Each is
// a length, a checksum and that many bytes.
func wholeManifest(content []byte) (end int) {
	for end = len(manifestHeader); end+8 <= len(content); {
		next := int64(end) + 8 + int64(binary.BigEndian.Uint32(content[end:]))
		if next > int64(len(content)) || castagnoli(content[end+8:next]) != binary.BigEndian.Uint32(content[end+4:]) {
			break
		}
		end = int(next)
	}
	return end
}

// encodeBadgerManifest lists tables, numbered from one in key order, as one level.
func encodeBadgerManifest(tables int) []byte {
	var set pb.ManifestChangeSet
	for id := range uint64(tables) {
		set.Changes = append(set.Changes, &pb.ManifestChange{Op: pb.ManifestChange_CREATE, Id: id + 1, Level: 1})
	}
	entry := must(proto.Marshal(&set))
	content := binary.BigEndian.AppendUint32([]byte(manifestHeader), uint32(len(entry)))
	return append(binary.BigEndian.AppendUint32(content, castagnoli(entry)), entry...)
}

// tableEntries returns every pair that can be found in a table. It does without
// the index at the table's end, and finds each block by its trailer.
func tableEntries(table []byte) (entries []rawEntry) {
	for start, at := 0, 0; ; at++ {
		// A trailer ends with the checksum's length, in four bytes.
		zeros := bytes.Index(table[at:], []byte{0, 0, 0})
		if at += zeros; zeros < 0 || at+4 > len(table) {
			return entries
		}
		if block, found := blockEntries(table[start : at+4]); found {
			entries, start, at = append(entries, block...), at+4, at+3
		}
	}
}

// blockEntries decodes a block: its entries, their offsets, their count, a
// checksum and the checksum's length.
func blockEntries(block []byte) (entries []rawEntry, found bool) {
	const checksumTag = 0x10
	sumAt := len(block) - 4 - int(block[len(block)-1])
	if sumAt < 8 || block[sumAt] != checksumTag {
		return nil, false
	}
	sum, width := binary.Uvarint(block[sumAt+1:])
	count := int64(binary.BigEndian.Uint32(block[sumAt-4:]))
	if sumAt+1+width != len(block)-4 || count == 0 || 4*count > int64(sumAt-4) {
		return nil, false
	}
	offsetsAt := sumAt - 4 - 4*int(count)
	if binary.LittleEndian.Uint32(block[offsetsAt:]) != 0 {
		return nil, false
	}
	suspect := uint64(castagnoli(block[:sumAt])) != sum
	var first []byte
	for i := range int(count) {
		from, to := int64(binary.LittleEndian.Uint32(block[offsetsAt+4*i:])), int64(offsetsAt)
		if i+1 < int(count) {
			to = int64(binary.LittleEndian.Uint32(block[offsetsAt+4*i+4:]))
		}
		if from+4 > to || to > int64(offsetsAt) {
			continue
		}
		// A key is a part of the block's first one, and a rest. Flags and two zeros follow.
		shared, rest := int(binary.LittleEndian.Uint16(block[from:])), int(binary.LittleEndian.Uint16(block[from+2:]))
		data := block[from+4 : to]
		if shared > len(first) || shared+rest <= versionSize || rest+3 > len(data) {
			continue
		}
		key := slices.Concat(first[:shared], data[:rest])
		if i == 0 {
			first = key
		}
		e := newRawEntry(key, data[rest+3:], data[rest])
		e.suspect = suspect
		entries = append(entries, e)
	}
	return entries, true
}
