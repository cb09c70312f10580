package cas

import "slices"

// entryCost is about what a blob takes on disk besides its payload.
const entryCost = 64

// item is one blob of an inventory.
type item struct {
	id           ID
	ref          *ID // of a delta or chunked blob
	layer        *layer
	pack, offset int32
	cost         int32
	form         form
	need         need
}

// need is why a blob must stay.
type need uint8

const (
	garbage need = iota
	asBase       // only because a delta is made against it
	wanted
)

// inventory lists the blobs of some layers, the first copy of each.
type inventory struct {
	items []item
	byID  map[ID]int32
	// cost counts hidden copies too.
	cost map[*layer]int64
}

func takeInventory(layers []*layer) (*inventory, error) {
	count := 0
	for _, l := range layers {
		count += l.keyCount()
	}
	inv := &inventory{items: make([]item, 0, count), byID: make(map[ID]int32, count), cost: make(map[*layer]int64)}
	for _, l := range layers {
		err := l.each([]byte{blobPrefix}, func(p pair, commit uint64) error {
			e, err := decodeEntry(p.value)
			if err != nil || len(p.key) != 1+len(ID{}) {
				return damaged("%s has a malformed entry", l)
			}
			it := item{id: ID(p.key[1:]), layer: l, pack: int32(e.pack), offset: int32(e.offset), cost: int32(e.cost + entryCost), form: e.form}
			if e.pack == 0 {
				it.offset = int32(commit) // what was written together is read together
			}
			if e.form != whole {
				it.ref = new(e.ref)
			}
			inv.cost[l] += int64(it.cost)
			if _, hidden := inv.byID[it.id]; !hidden {
				inv.byID[it.id] = int32(len(inv.items))
				inv.items = append(inv.items, it)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return inv, nil
}

// LiveSet gathers the blobs that [Store.Collect] keeps. The store must not
// change in between.
type LiveSet struct {
	*inventory
	store *Store
	bytes int64
}

// NewLiveSet returns an empty set.
func (s *Store) NewLiveSet() (*LiveSet, error) {
	inv, err := takeInventory(s.layers())
	return &LiveSet{inventory: inv, store: s}, err
}

// Add keeps a blob, and what it is made of. It fails if any of that is missing.
func (set *LiveSet) Add(id ID) error { return set.mark(id, wanted) }

func (set *LiveSet) mark(id ID, why need) error {
	i, found := set.byID[id]
	if !found {
		return damaged("blob %.12s is missing", id)
	}
	it := &set.items[i]
	before := it.need
	if it.need = max(it.need, why); before != garbage {
		return nil
	}
	set.bytes += int64(it.cost)
	switch it.form {
	case delta:
		return set.mark(*it.ref, asBase)
	case chunked:
		chunks, err := set.store.chunksOf(header{ref: *it.ref}, 0)
		for _, part := range append(chunks, *it.ref) {
			if err == nil {
				err = set.mark(part, wanted)
			}
		}
		return err
	}
	return nil
}

// Has reports whether the blob was added.
func (set *LiveSet) Has(id ID) bool { return set.needOf(id) == wanted }

func (inv *inventory) needOf(id ID) need {
	if i, found := inv.byID[id]; found {
		return inv.items[i].need
	}
	return garbage
}

// Bytes is about how much disk space the set takes.
func (set *LiveSet) Bytes() int64 { return set.bytes }

// Clear empties the set.
func (set *LiveSet) Clear() {
	for i := range set.items {
		set.items[i].need = garbage
	}
	set.bytes = 0
}

// keptIn returns the needed blobs of some layers.
func (inv *inventory) keptIn(layers []*layer) []item {
	var kept []item
	for _, it := range inv.items {
		if it.need != garbage && slices.Contains(layers, it.layer) {
			kept = append(kept, it)
		}
	}
	return kept
}
