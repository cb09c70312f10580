package cas

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
)

const (
	// smallLayer is the size up to which copying a layer is not worth weighing.
	smallLayer = 1 << 20
	// minGain is what a round of collection must free to be worth the last room.
	minGain = 64 << 10
	// maxLayers is the number of sealed layers past which some are merged.
	maxLayers = 16
	// maxActiveTables bounds the tables that short processes leave in the
	// active layer, one each. Every table slows every later open.
	maxActiveTables = 24
	// maxActiveBytes bounds the active layer, which is checked on every open.
	maxActiveBytes = 8 << 20
	// maxTidy bounds the merging that a command may have to wait for.
	maxTidy = 12 << 20
)

// Thoroughness is how much garbage [Store.Collect] may leave.
type Thoroughness int

const (
	// Worthwhile leaves a layer alone if under a twentieth of it is garbage.
	Worthwhile Thoroughness = iota
	// Compact leaves no garbage, but for old versions that deltas are made against.
	Compact
	// Purge leaves no byte that is not live.
	Purge
)

// Collect drops the blobs that are not live and returns their space to the
// disk. The records change, atomically, before any blob goes; there may be any
// number of them. On a nearly full disk it frees what it can. If that is
// nothing, it changes nothing and says how much room it needs.
func (s *Store) Collect(ctx context.Context, live *LiveSet, records Batch, how Thoroughness) error {
	if err := s.prepareDir(); err != nil {
		return err
	}
	if how == Purge {
		// Garbage behind a damaged block is in no inventory, and would stay.
		if err := s.Verify(); err != nil {
			return err
		}
	}
	due, liveCost := live.dueLayers(how)
	// On a nearly full disk, each round frees the room for the next.
	for first := true; first || len(due) > 0; first, records = false, nil {
		var sources []*layer
		var need, gain int64
		var noRoom error
		due = slices.DeleteFunc(due, func(l *layer) bool {
			err := checkRoom(s.dir, roomToCopy(need+liveCost[l]), LastResort)
			if noRoom = cmp.Or(noRoom, err); err == nil {
				sources, need, gain = append(sources, l), need+liveCost[l], gain+live.cost[l]-liveCost[l]
			}
			return err == nil
		})
		// Purging half way could leave a delta without its base.
		if noRoom != nil && (gain < minGain || how == Purge) {
			if first {
				return noRoom
			}
			break
		}
		if s.active != nil && live.cost[s.active] == 0 {
			sources = append(sources, s.active)
		}
		if err := s.rewrite(ctx, sources, live.keptIn(sources), records, rand.Text()); err != nil {
			return err
		}
	}
	return nil
}

// roomToCopy allows for the error in a cost.
func roomToCopy(cost int64) int64 { return cost + cost/8 }

// dueLayers returns the layers to copy, those with the largest share of garbage
// first, and the cost of what is live in each layer.
func (set *LiveSet) dueLayers(how Thoroughness) (due []*layer, liveCost map[*layer]int64) {
	liveCost = make(map[*layer]int64)
	orphaned := make(map[*layer]bool)
	for i := range set.items {
		it := &set.items[i]
		if how == Purge && it.need == asBase {
			it.need = garbage
		} else if how == Purge && it.need == wanted && it.form == delta && set.needOf(*it.ref) != wanted {
			it.form, orphaned[it.layer] = whole, true
		}
		if it.need != garbage {
			liveCost[it.layer] += int64(it.cost)
		}
	}
	layers := slices.SortedFunc(slices.Values(set.store.sealed), func(a, b *layer) int {
		return cmp.Compare(liveCost[a], liveCost[b])
	})
	for i, l := range layers {
		tolerated := int64(0)
		if how == Worthwhile {
			tolerated = set.cost[l] / 20
		}
		crowded := len(layers) > maxLayers && i < len(layers)-maxLayers/2
		if orphaned[l] || crowded || l.unflushed > 0 || set.cost[l] < smallLayer || set.cost[l]-liveCost[l] > tolerated {
			due = append(due, l)
		}
	}
	if active := set.store.active; set.cost[active] > 0 {
		due = append(due, active)
	}
	liveShare := func(l *layer) float64 { return float64(liveCost[l]) / float64(set.cost[l]+1) }
	slices.SortStableFunc(due, func(a, b *layer) int { return cmp.Compare(liveShare(a), liveShare(b)) })
	return due, liveCost
}

// Crowded reports whether the store has so many layers that [Store.Collect]
// would speed it up.
func (s *Store) Crowded() bool { return len(s.sealed) > maxLayers }

// Tidy empties the active layer into a sealed one if it has grown enough to
// slow an open. It drops nothing, and mostly takes some tens of milliseconds.
func (s *Store) Tidy(ctx context.Context) error {
	if s.active == nil || !s.active.writable ||
		s.active.tableCount() < maxActiveTables && s.active.bytesOnDisk() < maxActiveBytes {
		return nil
	}
	if err := cmp.Or(s.prepareDir(), checkRoom(s.dir, 0, Spare)); err != nil {
		return err
	}
	// The newest layers come along while they are small, or no larger than what
	// is being copied already. Their number then grows with the log of history.
	sources, size := s.layers()[:1], s.active.bytesOnDisk()
	for _, l := range s.layers()[1:] {
		next := l.bytesOnDisk()
		if next > max(size, smallLayer/4) || size+next > maxTidy {
			break
		}
		sources, size = append(sources, l), size+next
	}
	inv, err := takeInventory(sources)
	if err != nil {
		return err
	}
	return s.rewrite(ctx, sources, inv.items, nil, s.Epoch())
}
