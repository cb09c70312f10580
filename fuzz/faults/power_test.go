//go:build linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// machine has the workspace and the store on two disks, so that a sync of one
// does the other no favour.
type machine struct{ work, store *disk }

func newMachine(t *testing.T) (machine, *site) {
	m := machine{newDisk(t, "ext4", 48), newDisk(t, "ext4", 128)}
	return m, newSiteOn(t, m.work.dir, m.store.dir)
}

func (m machine) cutPower() {
	m.work.cutPower()
	m.store.cutPower()
}

func TestPowerLossDropsUnsyncedWrites(t *testing.T) {
	t.Parallel()
	d := newDisk(t, "ext4", 16)
	file := filepath.Join(d.dir, "file")
	must(t, os.WriteFile(file, []byte("synced"), 0o600))
	d.sync()
	must(t, os.WriteFile(file+"2", []byte("not synced"), 0o600))
	d.cutPower()
	kept, _ := os.ReadFile(file)
	lost, _ := os.ReadFile(file + "2")
	if string(kept) != "synced" || len(lost) > 0 {
		t.Fatalf("the simulation is not one of power loss: it left %q and %q", kept, lost)
	}
}

func TestPowerLossAfterEachAcknowledgement(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		m, s := newMachine(t)
		then := func(command func()) {
			m.work.sync()
			s.startResident(resident)
			command()
			want := s.walk()
			s.killResident()
			m.cutPower()
			s.expect(want, "after power loss")
		}
		for _, size := range []int{10, bulk, 10} {
			s.edit()
			s.write("big", s.noise(size))
			then(func() { s.snapshot() })
		}
		then(func() { s.expectRestores(2) })
		delete(s.acknowledged, 1)
		then(func() { s.undo("gc", "--max", "2") })
		s.expectWhole()
	})
}

// A resident that has written enough starts a second log, and turns the first
// into a table in the background.
func TestPowerLossAfterALogIsFull(t *testing.T) {
	t.Parallel()
	m, s := newMachine(t)
	p := s.newPuppet(true)
	for range 5 {
		s.write("big", s.noise(underBulk))
		p.record(1)
	}
	p.kill()
	_, active := s.layers()
	if _, err := os.Stat(filepath.Join(s.storeDir(), active, "00002.mem")); err != nil {
		t.Fatal("the first log was never full: ", err)
	}
	m.store.cutPower()
	s.expectWhole()
}

func TestPowerLossAtEveryStep(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		for _, sc := range scenarios {
			if *cuts == 0 && sc.name != "checkout" && sc.name != "gc" {
				continue
			}
			moments := sc.moments(t, resident, true)
			if *cuts == 0 {
				moments = moments[len(moments)-2:]
			}
			for _, at := range moments {
				t.Run(fmt.Sprintf("%s/%s-%d", sc.name, at.Step, at.Nth), func(t *testing.T) {
					t.Parallel()
					m, s := newMachine(t)
					sc.interrupt(s, resident, at, m.work.sync, m.cutPower)
				})
			}
		}
	})
}

func TestPowerLossAtRandom(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		inBatches(t, max(*cuts/2, 3), func(t *testing.T, cuts int) {
			m, s := newMachine(t)
			g := gauntlet{s, resident, make(map[string]time.Duration), m.work.sync, m.cutPower}
			g.run(cuts)
		})
	})
}
