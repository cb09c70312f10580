package worktree

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/undo-engine/undo/cas/wire"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// The stat cache is the last accepted scan, saved so that another process need
// not read every file. It is not synced: one that is torn fails its checksum.
//
// A directory is a header and a string, which holds its own entries and then its
// subdirectories. One that stays the same is never decoded, and is saved again
// as the bytes that it came in.
const (
	statCacheTag = "undo stat cache 2\n"
	checksumSize = 8
)

// StatCache is a saved scan.
type StatCache struct {
	// epoch is the store's when the scan's blobs were known to be in it.
	epoch string
	root  *directory
}

// ReadStatCache returns an empty cache if the file is missing or damaged.
func ReadStatCache(file string) StatCache {
	data, err := os.ReadFile(file)
	end := len(data) - checksumSize
	if err != nil || end < len(statCacheTag) || !bytes.HasPrefix(data, []byte(statCacheTag)) ||
		xxhash.Sum64(data[:end]) != binary.BigEndian.Uint64(data[end:]) {
		return StatCache{}
	}
	r := wire.Consume(data[len(statCacheTag):end])
	cache := StatCache{epoch: r.Text(), root: readDirectory(r)}
	if r.Close() != nil {
		return StatCache{}
	}
	return cache
}

// Resume starts from a saved scan, unless the store has dropped blobs since.
func (w *Worktree) Resume(cache StatCache, epoch string) {
	if cache.epoch == epoch {
		w.known = cache.root
	}
}

// Unsaved reports whether the stat cache is behind.
func (w *Worktree) Unsaved() bool { return w.unsaved }

// SaveStatCache writes the last accepted scan, whose blobs the store holds in
// this epoch.
func (w *Worktree) SaveStatCache(path, epoch string) error {
	// Overwriting a file would make ext4 write it out at once.
	if err := os.Remove(path); w.known == nil || err != nil && !disk.IsGone(err) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	pieces, _ := w.known.appendPieces([]string{statCacheTag, string(wire.AppendString(nil, epoch))})
	sum := xxhash.New()
	out := bufio.NewWriterSize(io.MultiWriter(file, sum), 256<<10)
	for _, piece := range pieces {
		_, _ = out.WriteString(piece) // Flush reports a failure
	}
	err = out.Flush()
	_, sumErr := file.Write(sum.Sum(nil))
	if err = errors.Join(err, sumErr, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	w.unsaved = false
	return nil
}

// appendPieces appends the directory's encoding, and returns its length.
func (d *directory) appendPieces(pieces []string) (_ []string, size int) {
	headerAt, body := len(pieces), d.saved
	if body == "" {
		body = string(wire.AppendString(nil, string(d.encodeEntries())))
	}
	pieces, size = append(pieces, "", body), len(body)
	for i := 0; d.saved == "" && i < len(d.seen); i++ {
		if child := d.seen[i].child; child != nil {
			var more int
			pieces, more = child.appendPieces(pieces)
			size += more
		}
	}
	header := wire.AppendUint64(wire.AppendUint64(append(make([]byte, 0, 80), d.id[:]...), uint64(d.stamp)), d.rules)
	header = wire.AppendBool(wire.AppendBool(header, d.repo), d.revisit)
	header = wire.AppendInt(wire.AppendInt(wire.AppendInt(wire.AppendInt(header, d.files), d.bytes), d.uncovered), d.surprises)
	pieces[headerAt] = string(wire.AppendInt(header, size))
	return pieces, size + len(pieces[headerAt])
}

func readDirectory(r *wire.Reader) *directory {
	d := &directory{
		id: r.Hash(), stamp: stamp(r.Uint64()), rules: r.Uint64(), repo: r.Bool(), revisit: r.Bool(),
		totals: totals{r.Int(), r.Int64(), r.Int(), r.Int()}, saved: r.Text(),
	}
	r.Require(d.saved != "") // or it would pass for one that is loaded, and empty
	return d
}

func (d *directory) encodeEntries() []byte {
	out := wire.AppendInt(make([]byte, 0, 64*len(d.tree)), len(d.tree))
	for i, entry := range d.tree {
		out = wire.AppendBool(objects.AppendNode(wire.AppendString(out, entry.Name), entry.Node), d.seen[i].revisit)
		if entry.Kind == objects.File {
			out = wire.AppendUint64(out, uint64(d.seen[i].stamp))
		}
	}
	return out
}

// entries yields each entry of a sealed directory, without loading it.
func (d *directory) entries(yield func(objects.Entry, sighting) bool) {
	if d.saved == "" {
		for i, entry := range d.tree {
			if !yield(entry, d.seen[i]) {
				break
			}
		}
		return
	}
	subdirectories := wire.NewTextReader(d.saved)
	r := wire.NewTextReader(subdirectories.Text())
	last := ""
	for range r.Int() {
		entry := objects.Entry{Name: r.Text(), Node: objects.ReadNode(r)}
		seen := sighting{revisit: r.Bool()}
		switch entry.Kind {
		case objects.File:
			seen.stamp = stamp(r.Uint64())
		case objects.Dir:
			seen.child = readDirectory(subdirectories)
		}
		if r.Failed() || entry.Name <= last || !objects.ValidName(entry.Name) || !yield(entry, seen) {
			return
		}
		last = entry.Name
	}
}

// load gives a directory from the stat cache its lists.
func (d *directory) load() *directory {
	if d != nil && d.saved != "" {
		d.loading.Do(func() {
			r := wire.NewTextReader(wire.NewTextReader(d.saved).Text())
			count := r.UpTo(r.Len())
			d.tree, d.seen = make(objects.Tree, 0, count), make([]sighting, 0, count)
			for entry, seen := range d.entries {
				d.tree, d.seen = append(d.tree, entry), append(d.seen, seen)
			}
		})
	}
	return d
}
