package cas

import (
	"crypto/rand"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Options are the choices of [Open].
type Options struct {
	// Writable readies the store for writing at once. Without it the store
	// opens faster, even on a full disk, and the first write takes longer.
	Writable bool
	// Step, if set, is called before each step whose order matters, so that a
	// test can crash there.
	Step func(name string)
}

// Store is an open store.
type Store struct {
	dir   string
	step  func(string)
	packs packCache

	// mu is held for writing only to swap layers.
	mu       sync.RWMutex
	manifest manifest
	sealed   []*layer
	active   *layer // nil until the first write
	// whenAbsent is set once the store is closed, so that no late reader takes it for empty.
	whenAbsent error

	lastLayer int
	swept     bool
}

// Open opens the store in dir. If there is none, the result is empty, and its
// first write needs dir to exist.
func Open(dir string, options Options) (*Store, error) {
	m, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	s := newStore(dir, m, options)
	var group errgroup.Group
	for i, number := range m.Sealed {
		group.Go(func() (err error) {
			s.sealed[i], err = openLayer(dir, number, readSealed)
			return err
		})
	}
	if m.Active != 0 {
		group.Go(func() (err error) {
			mode := readActive
			if options.Writable {
				mode = writeActive
			}
			s.active, err = openLayer(dir, m.Active, mode)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		s.sealed = slices.DeleteFunc(s.sealed, func(l *layer) bool { return l == nil })
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func newStore(dir string, m manifest, options Options) *Store {
	s := &Store{dir: dir, step: options.Step, manifest: m, sealed: make([]*layer, len(m.Sealed))}
	s.lastLayer = slices.Max(append([]int{m.Active}, m.Sealed...))
	if s.step == nil {
		s.step = func(string) {}
	}
	if m.Epoch == "" {
		s.manifest.Epoch = rand.Text()
	}
	return s
}

// Close releases the store.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var group errgroup.Group
	for _, l := range s.layers() {
		group.Go(l.close)
	}
	s.sealed, s.active, s.whenAbsent = nil, nil, errClosed
	return group.Wait()
}

// Epoch changes whenever blobs are dropped. Until then, a blob that was once
// committed is still there.
func (s *Store) Epoch() string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.manifest.Epoch
}

// layers lists the layers newest first, which is the order of lookup: a blob
// that was stored again because it was damaged hides its older copy.
func (s *Store) layers() []*layer {
	layers := slices.Clone(s.sealed)
	if s.active != nil {
		layers = append(layers, s.active)
	}
	slices.Reverse(layers)
	return layers
}

func (s *Store) nextLayer() int {
	s.lastLayer++
	return s.lastLayer
}

// prepareDir readies the store's directory for new layers.
func (s *Store) prepareDir() error {
	if s.manifest.Format == 0 {
		s.step("create.manifest")
		if err := checkRoom(s.dir, 0, LastResort); err != nil {
			return err
		}
		if err := s.switchTo(s.Epoch(), nil, nil); err != nil {
			return err
		}
	}
	if s.swept {
		return nil
	}
	s.swept = true
	return s.manifest.sweep(s.dir)
}

// prepareActive readies the active layer for writing.
func (s *Store) prepareActive() error {
	if err := s.prepareDir(); err != nil {
		return err
	}
	if s.active == nil {
		s.step("create.layer")
		active, err := createLayer(s.dir, s.nextLayer())
		if err != nil {
			return err
		}
		s.step("create.switch")
		if err := s.switchTo(s.Epoch(), s.sealed, active); err != nil {
			return errors.Join(err, active.close())
		}
	}
	if s.active.writable {
		return nil
	}
	// The reading handle stays until the writing one works.
	writable, err := openLayer(s.dir, s.active.number, writeActive)
	if _, full := errors.AsType[*NoSpaceError](err); full && s.active.unflushed > 0 {
		return s.sealActive()
	} else if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	reading := s.active
	s.active = writable
	return reading.close()
}

// switchTo makes these layers the store, and deletes those that they replace.
// After an error the manifest may name either set, so both must stay on disk.
func (s *Store) switchTo(epoch string, sealed []*layer, active *layer) error {
	m := manifest{Format: Format, Epoch: epoch, Sealed: []int{}}
	for _, l := range sealed {
		m.Sealed = append(m.Sealed, l.number)
	}
	if active != nil {
		m.Active = active.number
	}
	if err := m.write(s.dir); err != nil {
		return err
	}
	s.mu.Lock()
	replaced := slices.DeleteFunc(s.layers(), func(l *layer) bool { return m.names(l.number) })
	s.manifest, s.sealed, s.active = m, sealed, active
	s.mu.Unlock()

	for _, l := range replaced {
		s.step("switch.remove")
		s.packs.clear()
		// The switch has happened; what is left here, the next sweep retries.
		if l.remove() != nil {
			s.swept = false
		}
	}
	return nil
}
