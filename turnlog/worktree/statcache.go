package worktree

import (
	"bytes"
	"errors"
	"os"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/wire"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// The stat cache is the last accepted scan, saved so that another process need
// not read every file. It is not synced: one that is torn fails its checksum.
const statCacheTag = "undo stat cache 1\n"

// StatCache is a saved scan.
type StatCache struct {
	// epoch is the store's when the scan's blobs were known to be in it.
	epoch string
	root  *directory
}

// ReadStatCache returns an empty cache if the file is missing or damaged.
func ReadStatCache(file string) StatCache {
	data, err := os.ReadFile(file)
	end := len(data) - len(cas.ID{})
	if err != nil || end < 0 || !bytes.HasPrefix(data, []byte(statCacheTag)) || cas.Sum(data[:end]) != cas.ID(data[end:]) {
		return StatCache{}
	}
	r := wire.Consume(data[len(statCacheTag):end])
	cache := StatCache{epoch: r.Text(), root: readDirectory(r, 0)}
	if r.Close() != nil {
		return StatCache{}
	}
	return cache
}

// Resume starts from a saved scan, unless the store has dropped blobs since.
func (w *Worktree) Resume(cache StatCache, epoch string) {
	if cache.epoch == epoch {
		w.known = cache.root
		w.Suspect("")
	}
}

// Unsaved reports whether the stat cache is behind.
func (w *Worktree) Unsaved() bool { return w.unsaved }

// SaveStatCache writes the last accepted scan, whose blobs the store holds in
// this epoch.
func (w *Worktree) SaveStatCache(file, epoch string) error {
	// Overwriting a file would make ext4 write it out at once.
	if err := os.Remove(file); w.known == nil || err != nil && !disk.IsGone(err) {
		return nil
	}
	data := append(make([]byte, 0, 1024+100*(w.known.files+w.known.uncovered)), statCacheTag...)
	data = appendDirectory(wire.AppendString(data, epoch), w.known)
	sum := cas.Sum(data)
	if err := os.WriteFile(file, append(data, sum[:]...), 0o600); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	w.unsaved = false
	return nil
}

func appendDirectory(dst []byte, d *directory) []byte {
	dst = wire.AppendBool(wire.AppendBool(appendStamp(append(dst, d.id[:]...), d.stamp), d.repo), d.revisit)
	dst = objects.AppendTree(wire.AppendUint64(dst, d.rules), d.tree)
	for i, seen := range d.seen {
		dst = wire.AppendBool(dst, seen.revisit)
		if seen.child != nil {
			dst = appendDirectory(dst, seen.child)
		} else if d.tree[i].Kind == objects.File {
			dst = appendStamp(dst, seen.stamp)
		}
	}
	return dst
}

func readDirectory(r *wire.Reader, depth int) *directory {
	r.Require(depth <= objects.MaxDepth)
	d := &directory{id: r.Hash(), stamp: readStamp(r), repo: r.Bool(), revisit: r.Bool(), rules: r.Uint64(), tree: objects.ReadTree(r)}
	d.seen = make([]sighting, len(d.tree))
	for i := range d.tree {
		switch d.seen[i].revisit = r.Bool(); d.tree[i].Kind {
		case objects.Dir:
			d.seen[i].child = readDirectory(r, depth+1)
		case objects.File:
			d.seen[i].stamp = readStamp(r)
		}
	}
	d.count()
	return d
}

func appendStamp(dst []byte, s disk.Stamp) []byte {
	return wire.AppendUint64(wire.AppendUint64(wire.AppendUint64(dst, uint64(s.Mtime)), uint64(s.Ctime)), s.Inode)
}

func readStamp(r *wire.Reader) disk.Stamp {
	return disk.Stamp{Mtime: int64(r.Uint64()), Ctime: int64(r.Uint64()), Inode: r.Uint64()}
}
