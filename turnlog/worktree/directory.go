package worktree

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
)

// directory is a tree with what the disk said of each entry. It never changes
// once it is sealed, so scans share whatever has stayed the same.
type directory struct {
	id cas.ID // zero until sealed
	// tree and seen, one for each entry, are set only after load.
	tree objects.Tree
	seen []sighting
	// saved holds the entries of a directory that comes from the stat cache.
	saved   string
	loading sync.Once

	// stamp vouches for the list of names.
	stamp stamp
	// repo is set if the directory has a .git, which tree leaves out.
	repo bool
	// revisit is set if something in here can change without an event.
	revisit bool
	// rules is a fingerprint of the coverage rules that were applied.
	rules uint64
	totals

	// Until it is sealed: the version that it replaces, whether tree and seen are
	// still that one's, and the mark that takes its place if it cannot be listed.
	previous *directory
	shared   bool
	failed   *objects.Node
}

type sighting struct {
	// stamp vouches for a file's content.
	stamp   stamp
	child   *directory
	revisit bool
}

// totals count a whole subtree.
type totals struct {
	files int
	bytes int64
	// uncovered counts marks, and surprises those that nobody asked for.
	uncovered, surprises int
}

func (d *directory) count() {
	d.totals = totals{}
	for i, entry := range d.tree {
		switch entry.Kind {
		case objects.Dir:
			child := d.seen[i].child
			d.files, d.bytes = d.files+child.files, d.bytes+child.bytes
			d.uncovered, d.surprises = d.uncovered+child.uncovered, d.surprises+child.surprises
		case objects.Uncovered:
			if d.uncovered++; !entry.Reason.Chosen() {
				d.surprises++
			}
		default:
			d.files, d.bytes = d.files+1, d.bytes+entry.Size
		}
	}
}

// set changes entry i. Most directories never need lists of their own.
func (d *directory) set(i int, node objects.Node, seen sighting) {
	if d.tree[i].Node != node || d.seen[i] != seen {
		d.own()
		d.tree[i].Node, d.seen[i] = node, seen
	}
}

func (d *directory) own() {
	if d.shared {
		d.tree, d.seen, d.shared = slices.Clone(d.tree), slices.Clone(d.seen), false
	}
}

// fail gives up on a directory that cannot be listed.
func (d *directory) fail(cause error) (err error) {
	d.failed = new(objects.Node)
	*d.failed, err = markFor(cause, true)
	return err
}

// stamp is a fingerprint of a stat. The zero stamp matches none.
type stamp uint64

func stampOf(info disk.Info) stamp {
	var fields [5 * 8]byte
	for i, field := range [...]uint64{uint64(info.Mtime), uint64(info.Ctime), info.Inode, uint64(info.Size), uint64(info.Mode)<<8 | uint64(info.Type)} {
		binary.LittleEndian.PutUint64(fields[8*i:], field)
	}
	return stamp(max(xxhash.Sum64(fields[:]), 1))
}

// vouching returns the stamp if any change after now must alter it, and zero
// if the disk's clock may not have ticked since the last change.
func vouching(info disk.Info, now time.Time, remote bool) stamp {
	// A write sets the stamp first and then copies, which takes a while for a
	// large file.
	margin := 30*time.Millisecond + time.Duration(min(info.Size, 1<<40))*10
	if remote {
		margin += 2 * time.Minute
	} else if info.Ctime%int64(time.Second) == 0 {
		margin += 2 * time.Second // FAT's tick
	}
	if max(info.Mtime, info.Ctime) >= now.Add(-margin).UnixNano() {
		return 0
	}
	return stampOf(info)
}
