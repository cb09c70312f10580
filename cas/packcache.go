package cas

import (
	"slices"
	"sync"
)

// packCache holds the packs that were last read, since neighbours in a
// directory are neighbours in a pack.
type packCache struct {
	mu    sync.Mutex
	packs []cachedPack // most recent last
}

type cachedPack struct {
	layer  *layer
	number int
	read   func() ([]byte, error)
}

const cachedPacks = 32

func (c *packCache) get(l *layer, number int) ([]byte, error) {
	c.mu.Lock()
	pack := cachedPack{layer: l, number: number}
	if i := slices.IndexFunc(c.packs, func(p cachedPack) bool { return p.layer == l && p.number == number }); i >= 0 {
		pack = c.packs[i]
		c.packs = slices.Delete(c.packs, i, i+1)
	} else {
		pack.read = sync.OnceValues(func() ([]byte, error) { return l.readPack(nil, number) })
	}
	if len(c.packs) == cachedPacks {
		c.packs = slices.Delete(c.packs, 0, 1)
	}
	c.packs = append(c.packs, pack)
	c.mu.Unlock()
	return pack.read()
}

func (c *packCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.packs = nil
}

// DropCaches makes the next reads come from the disk.
func (s *Store) DropCaches() { s.packs.clear() }
