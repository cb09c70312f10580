package gitrepo

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
)

// A cachedIndex is the paths of one version of an index file.
type cachedIndex struct {
	info     fs.FileInfo
	checksum []byte
	paths    pathSet
}

// sameVersion compares the file's own checksum as well as its stat data, since
// git can reuse an inode within one tick of the clock.
func (c *cachedIndex) sameVersion(other *cachedIndex) bool {
	return os.SameFile(c.info, other.info) && c.info.Size() == other.info.Size() &&
		c.info.ModTime().Equal(other.info.ModTime()) && bytes.Equal(c.checksum, other.checksum)
}

// tracked returns the paths in the index of gitDir, or none if it cannot be read.
func (r *Reader) tracked(root, gitDir string, hashSize int) pathSet {
	f, info, err := openRegular(filepath.Join(gitDir, "index"))
	if err != nil {
		r.indexes.Delete(root)
		return pathSet{}
	}
	defer f.Close()

	current := &cachedIndex{info: info, checksum: make([]byte, hashSize)}
	if _, err := f.ReadAt(current.checksum, info.Size()-int64(hashSize)); err != nil {
		return pathSet{}
	}
	cached, _ := r.indexes.Load(root)
	if cached, ok := cached.(*cachedIndex); ok && cached.sameVersion(current) {
		return cached.paths
	}

	index, err := parseIndex(f, info.Size(), hashSize)
	if err == nil && index.link != nil {
		index, err = joinSplit(index, gitDir, hashSize)
	}
	if err != nil {
		return pathSet{}
	}
	if current.paths = index.sortedPaths(); current.paths.len() > 0 {
		current.paths.sum = xxhash.Sum64(current.paths.text)
	}
	r.indexes.Store(root, current)
	return current.paths
}

// joinSplit merges a split index with the shared one that it links to.
func joinSplit(split *index, gitDir string, hashSize int) (*index, error) {
	if len(split.link) < hashSize {
		return nil, errBadIndex
	}
	id, bitmaps := split.link[:hashSize], split.link[hashSize:]
	if bytes.Equal(id, make([]byte, hashSize)) {
		return split, nil
	}
	f, info, err := openRegular(filepath.Join(gitDir, "sharedindex."+hex.EncodeToString(id)))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	shared, err := parseIndex(f, info.Size(), hashSize)
	if err != nil {
		return nil, err
	}
	// The second bitmap marks entries that were replaced, which keep their paths.
	deleted, err := expandBitmap(bitmaps, shared.entries.len())
	if err != nil {
		return nil, err
	}

	joined := new(index)
	own := split.sortedPaths()
	next := 0
	for i := range shared.entries.len() {
		path := shared.entries.at(i)
		for ; next < own.len() && bytes.Compare(own.at(next), path) < 0; next++ {
			joined.add(own.at(next))
		}
		if deleted[i/64]>>(i%64)&1 == 0 {
			joined.add(path)
		}
	}
	for ; next < own.len(); next++ {
		joined.add(own.at(next))
	}
	return joined, nil
}

// expandBitmap decodes the first size bits of the EWAH bitmap that starts data.
// Each marker word gives a run of equal words, then a count of literal ones.
func expandBitmap(data []byte, size int) ([]uint64, error) {
	bitmap := make([]uint64, size/64+1)
	if len(data) == 0 {
		return bitmap, nil
	}
	if len(data) < 8 || uint64(len(data)-8)/8 < uint64(binary.BigEndian.Uint32(data[4:])) {
		return nil, errBadIndex
	}
	words := data[8:][:8*int(binary.BigEndian.Uint32(data[4:]))]
	var literals uint64
	for out := bitmap; len(words) > 0 && len(out) > 0; words = words[8:] {
		word := binary.BigEndian.Uint64(words)
		if literals > 0 {
			out[0], out, literals = word, out[1:], literals-1
			continue
		}
		literals = word >> 33
		for run := word >> 1 & (1<<32 - 1); run > 0 && len(out) > 0; run-- {
			out[0], out = -(word & 1), out[1:]
		}
	}
	return bitmap, nil
}
