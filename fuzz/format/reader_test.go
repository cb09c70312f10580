//go:build linux

package format_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"
)

// This file is a reader written to docs/format.md, with none of undo's code.

func TestTheManualReadsFormat1(t *testing.T) {
	ws, turns := unpack(t, 1)
	readByTheManual(t, ws.StoreDir(), turns)
}

type fields struct{ *bytes.Reader }

func fieldsOf(data []byte) fields { return fields{bytes.NewReader(data)} }

func (f fields) int() int       { return int(must(binary.ReadUvarint(f))) }
func (f fields) id() []byte     { return f.take(32) }
func (f fields) string() string { return string(f.take(f.int())) }

func (f fields) take(n int) []byte {
	data := make([]byte, n)
	must(io.ReadFull(f, data))
	return data
}

type reader struct {
	*testing.T
	// layers are in the order of lookup, each with its keys and values.
	layers []map[string][]byte
	zstd   *zstd.Decoder
	// met holds the forms of blob that were read.
	met map[string]bool
}

func loadLayer(t *testing.T, dir string) map[string][]byte {
	db := must(badger.OpenManaged(badger.DefaultOptions(dir).WithLogger(nil).WithNumCompactors(0).WithMemTableSize(8 << 20)))
	defer func() { check(t, db.Close()) }()
	txn := db.NewTransactionAt(db.MaxVersion(), false)
	defer txn.Discard()
	it := txn.NewIterator(badger.IteratorOptions{})
	defer it.Close()
	pairs := make(map[string][]byte)
	for it.Rewind(); it.Valid(); it.Next() {
		pairs[string(it.Item().Key())] = must(it.Item().ValueCopy(nil))
	}
	return pairs
}

func (r reader) blob(id []byte) (content []byte) {
	layer := r.layers[slices.IndexFunc(r.layers, func(layer map[string][]byte) bool { return layer["b"+string(id)] != nil })]
	entry := fieldsOf(layer["b"+string(id)])
	form, size := []string{"whole", "delta", "chunked"}[entry.int()], entry.int()
	var ref, payload []byte
	if form != "whole" {
		ref = r.blob(entry.id())
	}
	if pack := entry.int(); pack != 0 {
		frame := layer[string(binary.BigEndian.AppendUint32([]byte("a"), uint32(pack)))]
		payload, r.met["packed "+form] = must(r.zstd.DecodeAll(frame, nil))[entry.int():][:entry.int()], true
	} else if payload, r.met["inline "+form] = entry.take(entry.Len()), true; form == "whole" {
		payload = must(r.zstd.DecodeAll(payload, nil))
	}
	switch form {
	case "whole":
		content = payload
	case "delta":
		for steps := fieldsOf(payload); steps.Len() > 0; {
			insert, length, offset := steps.string(), steps.int(), steps.int()
			content = append(append(content, insert...), ref[offset:offset+length]...)
		}
	case "chunked":
		for chunk := range slices.Chunk(ref, 32) {
			content = append(content, r.blob(chunk)...)
		}
	}
	if sum := blake3.Sum256(content); !bytes.Equal(sum[:], id) || len(content) != size {
		r.Fatalf("the %s blob %x fails its check", form, id)
	}
	return content
}

func (r reader) record(name string) fields {
	value := r.layers[0]["r"+name]
	value, sum := value[:len(value)-4], value[len(value)-4:]
	if crc32.ChecksumIEEE([]byte("r"+name+string(value))) != binary.LittleEndian.Uint32(sum) {
		r.Fatalf("the record %s fails its check", name)
	}
	return fieldsOf(value)
}

// node returns a file's or directory's description, and a directory's tree.
func (r reader) node(f fields) (description string, tree []byte) {
	switch f.int() {
	case 1:
		mode, _, id := f.int(), f.int(), f.id()
		return describeFile(mode, r.blob(id)), nil
	case 2:
		return describeDir(f.int()), f.id()
	case 3:
		_ = f.string()
	case 4:
		_, _ = f.int(), f.int()
	}
	return "", nil
}

func (r reader) object(id []byte, tag string, readItem func(fields)) {
	f := fieldsOf(r.blob(id))
	found := string(f.take(len(tag)))
	for range f.int() {
		readItem(f)
	}
	if found != tag || f.Len() > 0 {
		r.Fatalf("%x is no %s", id, tag)
	}
}

func (r reader) walk(id []byte, prefix string, into listing) {
	r.object(id, "tree", func(f fields) {
		path := prefix + f.string()
		description, tree := r.node(f)
		if description != "" && !strings.Contains(path, "uncovered") {
			if into[strconv.Quote(path)] = description; tree != nil {
				r.walk(tree, path+"/", into)
			}
		}
	})
}

// turn returns the tree that a turn left, and reads its changes.
func (r reader) turn(number int) (tree []byte) {
	f := r.record(fmt.Sprintf("turn/%010d", number))
	_, _, _, _, _, _, _ = f.int(), f.int(), f.int(), f.string(), f.string(), f.string(), f.string()
	for range f.int() {
		_ = f.string()
	}
	for range 2 {
		tree, _, _ = f.id(), f.int(), f.string()
	}
	if f.int() == 1 {
		r.object(f.id(), "changes", func(f fields) {
			_ = f.string()
			r.node(f)
			r.node(f)
			_, _, _, _, _ = f.int(), f.string(), f.string(), f.int(), f.int()
		})
	}
	return tree
}

func readByTheManual(t *testing.T, dir string, turns map[int]listing) {
	line, sum, _ := bytes.Cut(must(os.ReadFile(dir+"/CURRENT")), []byte("\n"))
	var current struct {
		Format, Active int
		Sealed         []int
	}
	if check(t, json.Unmarshal(line, &current)); current.Format != 1 || string(sum) != fmt.Sprintf("%x\n", blake3.Sum256(line)) {
		t.Fatalf("CURRENT is %s %s", line, sum)
	}
	r := reader{T: t, zstd: must(zstd.NewReader(nil)), met: make(map[string]bool)}
	defer r.zstd.Close()
	for _, number := range slices.Backward(append(current.Sealed, current.Active)) {
		r.layers = append(r.layers, loadLayer(t, fmt.Sprintf("%s/layer-%06d", dir, number)))
	}
	last := r.record("state").int() // which is still open
	for number := 1; number < last; number++ {
		got := make(listing)
		if r.walk(r.turn(number), "", got); !maps.Equal(got, turns[number]) {
			t.Errorf("turn %d: got %v, want %v", number, got, turns[number])
		}
	}
	if last-1 != len(turns) || len(r.met) != 6 {
		t.Errorf("read %d of %d turns, and not every form of blob in both places: %v", last-1, len(turns), r.met)
	}
}
