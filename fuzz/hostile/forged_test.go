//go:build linux

package hostile_test

import (
	"testing"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
)

// forger writes objects whose hashes are right and whose contents are not.
type forger struct {
	*box
	writer *cas.Writer
}

func (f forger) put(content []byte) cas.ID {
	id, err := f.writer.Put(content, cas.ID{})
	f.check(err)
	return id
}

func (f forger) file() objects.Node {
	return objects.Node{Kind: objects.File, Mode: 0o644, Size: 6, ID: f.put([]byte("forged"))}
}

func (f forger) dir(entries ...objects.Entry) objects.Node {
	return objects.Node{Kind: objects.Dir, Mode: 0o755, ID: f.put(objects.Tree(entries).Encode())}
}

// forge alters turn 1 in the store.
func (b *box) forge(alter func(forger, *objects.Turn)) {
	const key = "turn/0000000001"
	b.stopResident()
	store, err := cas.Open(b.workspace().StoreDir(), cas.Options{Writable: true})
	b.check(err)
	record, err := store.Record(key)
	b.check(err)
	turn, err := objects.DecodeTurn(record)
	b.check(err)
	f := forger{b, store.NewWriter(cas.Spare)}
	alter(f, &turn)
	b.check(f.writer.Commit(cas.Batch{key: turn.Encode()}), store.Close())
	if b.resident {
		b.undo("watch")
	}
}

func TestForgedNamesAreRefused(t *testing.T) {
	eachMode(t, func(b *box) {
		b.write(files{"f": "live", ".git/f": "git's"})
		b.snapshot()
		b.snapshot()
		want := b.state()
		for _, name := range []string{"..", ".git", ".GiT", ".", "", "../outside", "a\x00b"} {
			b.forge(func(f forger, turn *objects.Turn) {
				inner := f.dir(objects.Entry{Name: "f", Node: f.file()})
				turn.End.Tree = f.dir(objects.Entry{Name: name, Node: inner}).ID
				changes := []objects.Change{{Path: "./" + name + "/f", Before: f.file()}}
				if name != "" {
					changes[0].Path = name + "/f"
				}
				turn.Changes = objects.Summarize(f.put(objects.EncodeChanges(changes)), changes)
			})
			b.says(b.exits(1, "checkout", "1", "--force"), "damaged")
			b.says(b.exits(1, "revert", "1", "--force", "--outside"), "damaged")
			b.same("after a tree named "+name, b.state(), want)
		}
		b.says(b.try("fsck").stdout, "damaged")
	})
}

// Each of these takes a few kilobytes in the store.
func TestForgedSizesAreRefusedWithinAMemoryCap(t *testing.T) {
	trees := map[string]func(forger) objects.Node{
		"paths": func(f forger) objects.Node {
			node := f.file()
			for range 60 {
				node = f.dir(objects.Entry{Name: "a", Node: node}, objects.Entry{Name: "b", Node: node})
			}
			return node
		},
		"deep": func(f forger) objects.Node {
			node := f.file()
			for range 2 * objects.MaxDepth {
				node = f.dir(objects.Entry{Name: "a", Node: node})
			}
			return node
		},
		"malformed": func(f forger) objects.Node { // it claims two billion entries
			return objects.Root(f.put([]byte("tree\xff\xff\xff\xff\x07")))
		},
	}
	eachMode(t, func(b *box) {
		b.env = append(b.env, capVariable+"=1")
		b.write(files{"f": "live"})
		b.snapshot()
		b.snapshot()
		want := b.state()
		for cause, tree := range trees {
			b.forge(func(f forger, turn *objects.Turn) { turn.End.Tree = tree(f).ID })
			b.says(b.exits(1, "checkout", "1"), "damaged", cause)
			b.says(b.exits(1, "diff", "1", "2"), "damaged", cause)
			if o := b.try("fsck"); o.code == 2 || o.code < 0 {
				b.Errorf("fsck of a tree with too many %s: %.500s", cause, o.stderr)
			}
			b.same("after a refusal", b.state(), want)
		}
	})
}

func TestLargeFileWithinAMemoryCap(t *testing.T) {
	eachMode(t, func(b *box) {
		b.env = append(b.env, capVariable+"=1")
		b.check(writeRandom(b.path("large"), size(12, 512)<<20))
		b.roundTrip(func() { b.sh("echo wrecked > large") })
	})
}
