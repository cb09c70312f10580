package cas

import (
	"bytes"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/zeebo/blake3"
)

// maxListDepth bounds chunk lists that are chunked themselves. Two levels
// already describe terabytes.
const maxListDepth = 3

// maxPresized is how far a blob's size is believed before its content is read.
const maxPresized = 64 << 20

// stored is a blob as a layer holds it.
type stored struct {
	header
	// payload may be shared with the pack cache, and must not be changed.
	payload []byte
}

// Get returns a blob's content, checked against its ID. The caller must not
// change it.
func (s *Store) Get(id ID) ([]byte, error) { return s.get(id, 0) }

func (s *Store) get(id ID, depth int) ([]byte, error) {
	blob, err := s.load(id)
	if err != nil {
		return nil, err
	}
	if blob.form != chunked {
		return s.expand(id, blob)
	}
	content := bytes.NewBuffer(make([]byte, 0, min(blob.size, maxPresized)))
	err = s.copyChunks(content, id, blob, depth)
	return content.Bytes(), err
}

// Copy writes a blob's content to w, in constant memory. No byte is written
// before it is checked, but a large blob can turn out damaged part of the way.
func (s *Store) Copy(w io.Writer, id ID) error {
	blob, err := s.load(id)
	if err != nil {
		return err
	}
	if blob.form == chunked {
		return s.copyChunks(w, id, blob, 0)
	}
	content, err := s.expand(id, blob)
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

func (s *Store) copyChunks(w io.Writer, id ID, blob stored, depth int) error {
	chunks, err := s.chunksOf(blob.header, depth)
	if err != nil {
		return err
	}
	hasher := blake3.New()
	for content, err := range s.readAhead(chunks) {
		if err == nil {
			_, err = io.MultiWriter(hasher, w).Write(content)
		}
		if err != nil {
			return err
		}
	}
	if ID(hasher.Sum(nil)) != id {
		return damaged("blob %.12s fails its check", id)
	}
	return nil
}

// readAhead yields the chunks in order, while the next few are being read.
func (s *Store) readAhead(chunks []ID) iter.Seq2[[]byte, error] {
	const ahead = 3
	return func(yield func([]byte, error) bool) {
		var readers sync.WaitGroup
		defer readers.Wait()
		var reading []func() ([]byte, error)
		for len(chunks)+len(reading) > 0 {
			for ; len(chunks) > 0 && len(reading) < ahead; chunks = chunks[1:] {
				id := chunks[0]
				read := sync.OnceValues(func() ([]byte, error) { return s.get(id, maxListDepth) })
				readers.Go(func() { _, _ = read() })
				reading = append(reading, read)
			}
			if !yield(reading[0]()) {
				return
			}
			reading = reading[1:]
		}
	}
}

func (s *Store) chunksOf(h header, depth int) ([]ID, error) {
	if depth >= maxListDepth {
		return nil, damaged("chunk list %.12s is nested too deeply", h.ref)
	}
	list, err := s.get(h.ref, depth+1)
	if err != nil {
		return nil, err
	}
	if len(list)%len(ID{}) != 0 {
		return nil, damaged("blob %.12s is not a chunk list", h.ref)
	}
	var chunks []ID
	for id := range slices.Chunk(list, len(ID{})) {
		chunks = append(chunks, ID(id))
	}
	return chunks, nil
}

// expand returns the checked content of a blob that is not chunked.
func (s *Store) expand(id ID, blob stored) ([]byte, error) {
	content := blob.payload
	if blob.form == delta {
		base, err := s.load(blob.ref)
		if err != nil {
			return nil, err
		}
		// The base needs no check of its own: the result's covers it.
		if content, err = applyDelta(base.payload, blob.payload, blob.size); err != nil {
			return nil, damaged("blob %.12s: %w", id, err)
		}
	}
	if Sum(content) != id {
		return nil, damaged("blob %.12s fails its check", id)
	}
	return content, nil
}

// load returns a blob that must be there, unchecked.
func (s *Store) load(id ID) (stored, error) {
	blob, found, err := s.find(id)
	if err == nil && !found {
		err = damaged("blob %.12s is missing", id)
	}
	return blob, err
}

func (s *Store) find(id ID) (blob stored, found bool, err error) { return s.findInto(nil, id) }

// findInto, given a buffer, reads through that and not the pack cache. The
// payload then lasts until the buffer is used again.
func (s *Store) findInto(buffer []byte, id ID) (blob stored, found bool, err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	key := blobKey(id)
	for _, l := range s.layers() {
		found, err := l.view(key, func(value []byte) error {
			e, err := decodeEntry(value)
			if err == nil {
				blob.header = e.header
				blob.payload, err = s.payload(buffer, l, e)
			}
			if err != nil {
				return damaged("blob %.12s in %s cannot be read", id, l)
			}
			return nil
		})
		if found || err != nil {
			return blob, true, err
		}
	}
	return stored{}, false, s.whenAbsent
}

func (s *Store) payload(buffer []byte, l *layer, e entry) (_ []byte, err error) {
	switch {
	case e.pack != 0:
		var pack []byte
		if buffer == nil {
			pack, err = s.packs.get(l, e.pack)
		} else {
			pack, err = l.readPack(buffer, e.pack)
		}
		if end := e.offset + e.length; err == nil && end <= len(pack) {
			return pack[e.offset:end:end], nil
		}
		return nil, ErrDamaged
	case e.form == whole:
		return decompress(buffer, e.inline)
	default:
		return bytes.Clone(e.inline), nil
	}
}

func (l *layer) readPack(buffer []byte, number int) (content []byte, err error) {
	_, err = l.view(packKey(number), func(frame []byte) error {
		content, err = decompress(buffer, frame)
		return err
	})
	return content, err
}
