package cas

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/undo-engine/undo/cas/parallel"
)

const (
	// spillSize is the most that a write adds to the active layer. A larger one
	// becomes a sealed layer, which is faster and smaller but costs some syncs.
	spillSize = 2 << 20
	// manyBlobs is how many make a write likely to hold neighbours.
	manyBlobs = 128
)

// Writer gathers blobs for one commit. Its Put methods are safe for concurrent
// use. Nothing is durable, or can be read, before [Writer.Commit].
type Writer struct {
	store   *Store
	reserve Reserve

	mu      sync.Mutex
	claimed map[ID]struct{}
	pending []pendingBlob
	size    int
	bulk    *builder
	written int64
}

type pendingBlob struct {
	id ID
	stored
	// frame is the payload compressed, if that has been done.
	frame []byte
	// heals is set if the store has a damaged copy.
	heals bool
}

func wholeBlob(id ID, content []byte) pendingBlob {
	return pendingBlob{id: id, stored: stored{header{form: whole, size: int64(len(content))}, content}}
}

// NewWriter starts a write that will leave the reserve free. It ends with
// [Writer.Commit] or [Writer.Discard].
func (s *Store) NewWriter(reserve Reserve) *Writer {
	return &Writer{store: s, reserve: reserve, claimed: make(map[ID]struct{})}
}

// Put adds a blob, unless the store has it and it reads back right. Like, if it
// is not zero, is an earlier version that the store is trusted to have: only
// the difference may be stored. Put does not keep content.
func (w *Writer) Put(content []byte, like ID) (ID, error) {
	if len(content) > maxChunk {
		id, _, err := w.PutStream(bytes.NewReader(content), like)
		return id, err
	}
	id := Sum(content)
	if id == like {
		return id, nil
	}
	return id, w.put(wholeBlob(id, content), like)
}

func (w *Writer) put(blob pendingBlob, like ID) error {
	w.mu.Lock()
	_, claimed := w.claimed[blob.id]
	w.claimed[blob.id] = struct{}{}
	many := len(w.claimed) > manyBlobs
	w.mu.Unlock()
	if claimed {
		return nil
	}
	old, found, err := w.store.find(blob.id)
	if found && err == nil && w.store.holds(old, blob) {
		return nil
	}
	// A healed copy stays whole: it may be the base of others.
	if blob.heals = found; !found && blob.form == whole {
		best := w.store.shapeOf(blob.payload, like, many)
		if blob.frame = best.frame; best.steps != nil {
			blob.form, blob.ref, blob.payload = delta, best.base, best.steps
		}
	}
	return w.add(blob)
}

// holds reports whether old reads back as blob. The chunks of a chunked blob
// have just been put, so there the same list is proof enough.
func (s *Store) holds(old stored, blob pendingBlob) bool {
	if old.form == chunked || blob.form == chunked {
		return old.header == blob.header
	}
	if old.form == whole {
		return bytes.Equal(old.payload, blob.payload)
	}
	_, err := s.expand(blob.id, old)
	return err == nil
}

func (w *Writer) add(blob pendingBlob) error {
	w.mu.Lock()
	w.written += int64(len(blob.payload))
	// A healed copy must be found first, and only the active layer promises that.
	if bulk := w.bulk; bulk != nil && (!blob.heals || !w.store.inActive(blob.id)) {
		w.mu.Unlock()
		return bulk.add(blob.id, blob.stored)
	}
	blob.payload = bytes.Clone(blob.payload)
	w.pending = append(w.pending, blob)
	if w.size += len(blob.payload) + pairOverhead; w.size < spillSize || w.bulk != nil {
		w.mu.Unlock()
		return nil
	}
	spilled, err := w.spill()
	w.mu.Unlock()
	for _, blob := range spilled {
		if err == nil {
			err = w.bulk.add(blob.id, blob.stored)
		}
	}
	return err
}

func (s *Store) inActive(id ID) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.active == nil {
		return false
	}
	found, _ := s.active.view(blobKey(id), func([]byte) error { return nil })
	return found
}

// spill starts a sealed layer, and returns the blobs that belong in it.
func (w *Writer) spill() (spilled []pendingBlob, err error) {
	if w.bulk, err = w.store.newBuilder(w.reserve); err != nil {
		return nil, err
	}
	w.pending = slices.DeleteFunc(w.pending, func(blob pendingBlob) bool {
		if !blob.heals {
			spilled = append(spilled, blob)
		}
		return !blob.heals
	})
	return spilled, nil
}

// Written is how many bytes of new content wait for the commit.
func (w *Writer) Written() int64 { return w.written }

// Prepare does the last work that a commit could do without the disk. It reports
// whether the write is all in memory, and so may be dropped without [Writer.Discard].
func (w *Writer) Prepare() (inMemory bool) {
	_ = parallel.For(context.Background(), len(w.pending), parallel.Split{Run: 8}, func(_ context.Context, i int) error {
		if blob := &w.pending[i]; blob.form == whole && blob.frame == nil {
			blob.frame = compress(nil, blob.payload)
		}
		return nil
	})
	return w.bulk == nil
}

// Commit makes the blobs durable, and then the records, all or none: a record
// never outlives a crash without the blobs that it names.
func (w *Writer) Commit(records Batch) (err error) {
	defer func() { err = errors.Join(err, w.Discard()) }()
	if len(records) == 0 && len(w.pending) == 0 && w.bulk == nil {
		return nil
	}
	s := w.store
	if err := s.prepareActive(); err != nil {
		return err
	}
	if w.bulk != nil {
		s.step("commit.seal")
		sealed, err := w.bulk.finish()
		if err != nil {
			return err
		}
		w.bulk = nil
		s.step("commit.switch")
		if err := s.switchTo(s.Epoch(), append(slices.Clone(s.sealed), sealed), s.active); err != nil {
			return errors.Join(err, sealed.close())
		}
	}

	blobs, last := w.encodePending(), records.pairs()
	if sizeOf(blobs)+sizeOf(last) <= maxCommit {
		blobs, last = nil, append(last, blobs...)
	}
	if err := s.active.commitAll(blobs, w.reserve); err != nil || len(last) == 0 {
		return err
	}
	s.step("commit.records")
	if sizeOf(last) <= maxCommit {
		return s.active.commit(last, w.reserve)
	}
	// What no transaction holds is made atomic by a switch of layers.
	inv, err := takeInventory([]*layer{s.active})
	if err != nil {
		return err
	}
	return s.rewrite(context.Background(), []*layer{s.active}, inv.items, records, s.Epoch())
}

// Discard drops what was put since the last commit. The writer can then be
// used again.
func (w *Writer) Discard() (err error) {
	if w.bulk != nil {
		err = w.bulk.discard()
	}
	clear(w.claimed)
	w.pending, w.size, w.bulk, w.written = nil, 0, nil, 0
	return err
}

// encodePending returns the entries for the active layer.
func (w *Writer) encodePending() []pair {
	w.Prepare()
	pairs := make([]pair, len(w.pending))
	for i, blob := range w.pending {
		e := entry{header: blob.header, inline: blob.payload}
		if blob.form == whole {
			e.inline = blob.frame
		}
		pairs[i] = pair{blobKey(blob.id), e.encode()}
	}
	return pairs
}
