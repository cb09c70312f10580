//go:build linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// shortage is what a disk runs out of.
type shortage struct {
	name, kind string
	inodes     bool
}

var shortages = []shortage{
	{"tmpfs-blocks", "tmpfs", false}, {"ext4-blocks", "ext4", false},
	{"tmpfs-inodes", "tmpfs", true}, {"ext4-inodes", "ext4", true},
}

// leave fills a disk but for so many bytes or inodes, whichever are to run out.
func (short shortage) leave(d *disk, bytes int64, inodes int) {
	if d.clear(); short.inodes {
		d.leaveInodes(inodes)
	} else {
		d.leaveBytes(bytes)
	}
}

func onEachShortage(t *testing.T, test func(*testing.T, shortage)) {
	for _, short := range shortages {
		t.Run(short.name, func(t *testing.T) {
			t.Parallel()
			test(t, short)
		})
	}
}

func TestFullStoreDisk(t *testing.T) {
	inEachCondition(t, func(t *testing.T, condition string) {
		onEachShortage(t, func(t *testing.T, short shortage) {
			d := newDisk(t, short.kind, 64)
			s := newSiteOn(t, t.TempDir(), d.dir)
			s.startResident(condition != "closed")
			// The first turn is a layer of garbage to come. The third and fourth outweigh the room that will be left.
			for _, size := range []int{bulk, 10, 900 << 10, 900 << 10, 10, 10} {
				s.edit()
				s.write("big", s.noise(size))
				s.snapshot()
			}
			if condition == "crashed" {
				s.killResident()
			}
			s.write("notes", "in no turn")

			short.leave(d, 0, 0)
			for _, write := range [][]string{{"snapshot"}, {"checkout", "turn~1"}, {"revert", "--force"}, {"gc", "--max", "4"}} {
				s.refused("no_space", write...)
			}
			for _, read := range [][]string{{"log"}, {"status"}, {"diff", "4", "5"}, {"checkout", "1", "--dry-run"}, {"fsck"}} {
				s.undo(read...)
			}
			if out, err := s.command(binary, "-C", s.root, "cat", "3", "big").Output(); string(out) != s.acknowledged[3]["big"].content {
				t.Fatalf("cat gave %d bytes: %v", len(out), err)
			}

			short.leave(d, 1<<20, 50)
			s.refused("no_space", "snapshot")
			before := s.walk()
			s.expectRestores(5)
			s.undo("redo")
			s.expect(before, "after a redo")
			used := s.storeSize()
			s.mayDrop(4)
			s.undo("gc", "--max", "4")
			if freed := used - s.storeSize(); freed < bulk/2 {
				t.Fatalf("gc freed %d bytes", freed)
			}

			d.clear()
			s.expectWhole()
		})
	})
}

func TestFullWorkspaceDisk(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		onEachShortage(t, func(t *testing.T, short shortage) {
			d := newDisk(t, short.kind, 16)
			s := newSiteOn(t, d.dir, t.TempDir())
			s.startResident(resident)
			s.edit()
			for i := range 20 {
				s.write(fmt.Sprint("deleted/", i), s.noise(20<<10))
			}
			s.snapshot()
			s.edit()
			must(t, os.RemoveAll(filepath.Join(s.root, "deleted")))
			s.snapshot()
			short.leave(d, 0, 0)
			r := s.try("checkout", "1")
			if r.exit != 3 || !r.fails("no space left") {
				t.Fatalf("want the file and the cause named: %s", r.text)
			}
			s.expectBetween(s.acknowledged[2], s.acknowledged[1])
			s.expectNoTemps()
			// Recording needs no room in the workspace.
			s.snapshot()
			d.clear()
			s.expectWhole()
		})
	})
}

// TestFullDiskAtRandom has the workspace and the store share one disk, as most do.
func TestFullDiskAtRandom(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		onEachShortage(t, func(t *testing.T, short shortage) {
			inBatches(t, *fills/2/len(shortages), func(t *testing.T, rounds int) {
				d := newDisk(t, short.kind, 96)
				s := newSiteOn(t, d.dir, d.dir)
				s.edit()
				s.snapshot()
				for range rounds {
					s.startResident(resident)
					s.runShort(d, short)
				}
				s.expectWhole()
			})
		})
	})
}

// runShort runs a random command with about as much room as it needs.
func (s *site) runShort(d *disk, short shortage) {
	s.edit()
	s.write("big", s.noise(bulk>>s.random.IntN(8)))
	if s.random.IntN(2) == 0 {
		s.snapshot()
		s.edit()
	}
	before, target := s.walk(), s.walk()
	args, bytes, inodes := []string{"snapshot"}, 15<<20+s.random.Int64N(7<<20), 56+s.random.IntN(24)
	if choice := s.random.IntN(3); choice > 0 {
		number := s.anyTurn()
		args, bytes, inodes = []string{"checkout", fmt.Sprint(number)}, s.random.Int64N(6<<20>>s.random.IntN(4)), s.random.IntN(40)
		if choice == 1 {
			target = s.acknowledged[number]
		} else {
			args = []string{"gc", "--max", "2"}
			s.mayDrop(2)
		}
	}
	if s.random.IntN(4) == 0 {
		s.killResident()
	}
	short.leave(d, bytes, inodes)
	switch r := s.try(args...); {
	case r.exit == 0:
		if s.expect(target, "after "+r.text); args[0] == "snapshot" {
			s.acknowledge(r.Turn.Number)
		}
	case r.exit == 3 && args[0] == "checkout":
		s.expectBetween(before, target)
	case r.Error.Code == "no_space":
		s.expect(before, "after "+r.text)
	default:
		s.Fatalf("with %d bytes or %d inodes free: %s", bytes, inodes, r.text)
	}
	s.expectNoTemps()
	s.undo("log")
	if s.random.IntN(4) == 0 {
		s.stopResident()
	}
	d.clear()
}

// fails reports whether a restore names a path that failed for this reason.
func (r reply) fails(reason string) bool {
	for _, file := range r.Files {
		if file.Action == "failed" && strings.Contains(file.Reason, reason) {
			return true
		}
	}
	return false
}
