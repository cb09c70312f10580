package turnlog

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/cas/parallel"
	"github.com/undo-engine/undo/cas/wire"
	"github.com/undo-engine/undo/objects"
)

// audit is a reading of all history that goes on past any damage.
type audit struct {
	*txn
	// turns are those that can be read, newest first.
	turns []objects.Turn
	// blobs holds every blob that history names: true if it reads back right.
	blobs map[cas.ID]bool
	files []cas.ID
	// lostBeneath holds, for a tree, the lost paths in it. "" is the tree itself.
	lostBeneath map[cas.ID][]string
	overgrown   map[cas.ID]bool
	damage      []Damage
}

func (tx *txn) audit() (*audit, error) {
	a := &audit{txn: tx, blobs: make(map[cas.ID]bool), lostBeneath: make(map[cas.ID][]string), overgrown: make(map[cas.ID]bool)}
	if err := a.readRecords(); err != nil {
		return nil, err
	}
	tx.meter.Stage("marking", 0)
	roots := a.roots()
	for _, nodes := range roots {
		for _, entry := range nodes {
			a.gather(entry.Node, 0)
		}
	}
	if err := a.readFiles(); err != nil {
		return nil, err
	}

	turnsByPath := make(map[string][]int)
	for _, number := range slices.Sorted(maps.Keys(roots)) {
		for _, entry := range roots[number] {
			for _, path := range a.lost(entry.Node) {
				path = strings.TrimSuffix(objects.Join(entry.Name, path), "/")
				if turns := turnsByPath[path]; number != 0 && (len(turns) == 0 || turns[len(turns)-1] != number) {
					turnsByPath[path] = append(turns, number)
				} else {
					turnsByPath[path] = turns
				}
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(turnsByPath)) {
		damage := Damage{Path: path, Turns: turnsByPath[path], Problem: "a recorded version cannot be read"}
		if path == "" {
			damage.Problem = "a list of files or of changes cannot be read"
		}
		a.damage = append(a.damage, damage)
	}
	return a, tx.ctx.Err()
}

// readRecords reads the turns, and checks that the other records agree with them.
func (a *audit) readRecords() error {
	records, err := a.store.Records(turnPrefix)
	if err != nil {
		return err
	}
	exists := map[int]bool{0: true}
	for _, record := range slices.Backward(records) {
		if turn, err := objects.DecodeTurn(record.Value); err != nil || record.Key != turnKey(turn.Number) {
			a.damage = append(a.damage, Damage{Problem: fmt.Sprintf("the record %q is malformed", record.Key)})
			a.batch[record.Key] = nil
		} else {
			a.turns, exists[turn.Number] = append(a.turns, turn), true
		}
	}
	referred := []int{a.state.Head, a.state.Restoring}
	for _, open := range a.state.Open {
		referred = append(referred, open.Turn)
	}
	for _, turn := range a.turns {
		referred = append(referred, turn.Parent, turn.MovedTo)
	}
	for _, prefix := range []string{tagPrefix, keyPrefix} {
		numbers, err := readRecords(a.store, prefix, (*wire.Reader).Int)
		if err != nil {
			return err
		}
		referred = slices.AppendSeq(referred, maps.Values(numbers))
	}
	slices.Sort(referred)
	if missing := slices.DeleteFunc(slices.Compact(referred), func(n int) bool { return exists[n] }); len(missing) > 0 {
		a.damage = append(a.damage, Damage{Turns: missing, Problem: "the turn's record is missing"})
	}
	if len(a.turns) > 0 && a.turns[0].Number > a.state.Last {
		a.damage = append(a.damage, Damage{Problem: "the record of the head is missing or out of date"})
	}
	return nil
}

// roots returns the nodes that each turn names, and under zero those held outside turns.
func (a *audit) roots() map[int][]objects.Entry {
	roots := make(map[int][]objects.Entry, len(a.turns)+1)
	for _, turn := range a.turns {
		changes, _ := a.changes(turn.Changes) // the list is checked as a blob
		roots[turn.Number] = rootsOf(turn, changes)
	}
	held, err := a.sweepRecords(a.turns, keepAll)
	if err != nil {
		a.damage = append(a.damage, Damage{Problem: problem(err)})
	}
	roots[0] = held
	return roots
}

func (a *audit) gather(node objects.Node, depth int) {
	if _, seen := a.blobs[node.ID]; seen && node.Kind != objects.Dir || node.ID.IsZero() || a.ctx.Err() != nil {
		return
	}
	if node.Kind != objects.Dir {
		a.blobs[node.ID], a.files = false, append(a.files, node.ID)
		return
	}
	if _, seen := a.lostBeneath[node.ID]; seen {
		return
	}
	a.meter.Add(1)
	tree, err := decodeBlob(a.store, node.ID, objects.DecodeTree)
	if a.blobs[node.ID], a.lostBeneath[node.ID] = true, nil; err != nil || depth > objects.MaxDepth {
		a.blobs[node.ID], a.lostBeneath[node.ID] = false, []string{""}
		return
	}
	for _, entry := range tree {
		a.gather(entry.Node, depth+1)
	}
}

func (a *audit) readFiles() error {
	a.meter.Stage("checking", len(a.files))
	var mu sync.Mutex
	err := parallel.For(a.ctx, len(a.files), byNeighbours, func(_ context.Context, i int) error {
		err := a.store.Copy(io.Discard, a.files[i])
		a.meter.Add(1)
		mu.Lock()
		defer mu.Unlock()
		a.blobs[a.files[i]] = err == nil
		return nil
	})
	// A sound store needs no second walk through its trees.
	if !slices.Contains(slices.Collect(maps.Values(a.blobs)), false) {
		return err
	}
	maps.DeleteFunc(a.lostBeneath, func(_ cas.ID, lost []string) bool { return lost == nil })
	return err
}

// maxLost is more paths than a workspace has. Trees share subtrees, so a crafted
// one can name any number.
const maxLost = 2 * maxFiles

// lost returns the paths at or beneath a node whose blobs cannot be read.
func (a *audit) lost(node objects.Node) []string {
	paths, _ := a.listLost(node)
	return paths
}

// listLost gives up whole a tree with too many losses, and every tree above it.
func (a *audit) listLost(node objects.Node) (paths []string, overgrown bool) {
	switch paths, known := a.lostBeneath[node.ID]; {
	case node.ID.IsZero(), node.Kind != objects.Dir && a.blobs[node.ID]:
		return nil, false
	case node.Kind != objects.Dir:
		return []string{""}, false
	case known:
		return paths, a.overgrown[node.ID]
	}
	tree, _ := a.Tree(node.ID)
	for _, entry := range tree {
		beneath, overgrown := a.listLost(entry.Node)
		if overgrown || len(paths)+len(beneath) > maxLost {
			paths, a.overgrown[node.ID] = []string{""}, true
			break
		}
		for _, path := range beneath {
			paths = append(paths, strings.TrimSuffix(entry.Name+"/"+path, "/"))
		}
	}
	a.lostBeneath[node.ID] = paths
	return paths, a.overgrown[node.ID]
}
