//go:build linux

package faults

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// scenario is an operation to cut short at each of its steps.
type scenario struct {
	name string
	// prepare makes a history, and returns the operation.
	prepare func(*puppet) order
	// target is the turn that the operation restores, if it does.
	target int
	// mend is the one command that may be needed afterwards.
	mend []string
	// slow leaves the scenario to the long run.
	slow bool
}

var scenarios = []scenario{
	{name: "creation", prepare: func(p *puppet) order {
		p.edit()
		p.write("big", p.noise(bulk))
		return order{Operation: "snapshot"}
	}},
	{name: "snapshot", prepare: func(p *puppet) order {
		p.record(1)
		p.edit()
		p.write("big", p.noise(bulk))
		return order{Operation: "snapshot"}
	}},
	{name: "checkout", target: 1, prepare: func(p *puppet) order {
		p.record(2)
		p.write("notes", "typed by hand, and in no turn")
		return order{Operation: "checkout", Argument: "1"}
	}},
	{name: "gc", prepare: func(p *puppet) order {
		p.write("big", p.noise(bulk))
		p.record(1)
		p.write("big", "small")
		p.record(2)
		delete(p.acknowledged, 1)
		return order{Operation: "gc", Argument: "2"}
	}},
	{name: "upkeep", prepare: func(p *puppet) order {
		// The third turn trims the first, and enough is written for that to be collected.
		must(p.T, os.Mkdir(p.home, 0o700))
		must(p.T, os.WriteFile(filepath.Join(p.home, "config.toml"), []byte("max_turns = 2\n"), 0o600))
		p.write("big", p.noise(9<<20))
		p.record(1)
		p.write("big", "small")
		p.record(2)
		must(p.T, os.Remove(filepath.Join(p.home, "config.toml")))
		delete(p.acknowledged, 1)
		return order{Operation: "upkeep"}
	}},
	{name: "tidy", slow: true, prepare: func(p *puppet) order {
		// The last of these overfills the active layer, which a command tidies on its way out.
		for range 4 {
			p.write("big", p.noise(underBulk))
			p.record(1)
		}
		p.write("big", p.noise(underBulk))
		return order{Operation: "snapshot"}
	}},
	{name: "repair", mend: []string{"fsck", "--repair"}, prepare: func(p *puppet) order {
		p.record(2)
		_, active := p.layers()
		must(p.T, os.Remove(filepath.Join(p.storeDir(), active, "MANIFEST")))
		return order{Operation: "repair"}
	}},
}

// begin makes the same history each time, so that a rehearsal has the same steps.
func (sc scenario) begin(p *puppet) order {
	p.random = rand.New(rand.NewPCG(*seed, 0))
	return sc.prepare(p)
}

// moments rehearses a scenario, and returns the first time that it reaches each
// step. A thorough list also has the last.
func (sc scenario) moments(t *testing.T, resident, thorough bool) []moment {
	p := newSite(t).newPuppet(resident)
	defer p.kill()
	done, _ := p.obey(sc.begin(p))
	if len(done.Steps) == 0 {
		t.Fatal("the operation has no steps")
	}
	return slices.DeleteFunc(slices.Clone(done.Steps), func(m moment) bool {
		return m.Nth > 1 && (!thorough || slices.Contains(done.Steps, moment{m.Step, m.Nth + 1}))
	})
}

// interrupt plays a scenario up to a moment, lets disaster strike, and checks
// every promise.
func (sc scenario) interrupt(s *site, resident bool, at moment, beforehand, disaster func()) {
	p := s.newPuppet(resident)
	operation := sc.begin(p)
	before := s.walk()
	beforehand()
	p.dieDuring(operation, at)
	disaster()
	s.holdOffUpkeep()

	s.startResident(resident)
	if sc.mend != nil {
		s.undo(sc.mend...)
	}
	if sc.target == 0 {
		s.expect(before, "after the kill")
		s.expectWhole()
		return
	}
	s.expectBetween(before, s.acknowledged[sc.target])
	warnings := strings.Join(s.undo("status").Warnings, " ")
	s.expectNoTemps()
	began := len(differences(s.walk(), before)) > 0
	if began && (!s.log()[0].Partial || !strings.Contains(warnings, "cut short")) {
		s.Fatalf("nothing says that the restore was cut short: %q", warnings)
	}
	if began {
		s.undo("redo")
	}
	s.expect(before, "after the restore is taken back")
	s.expectWhole()
}

func TestKillAtEveryStep(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		var reached []string
		for _, sc := range scenarios {
			if sc.slow {
				continue
			}
			for _, at := range sc.moments(t, resident, false) {
				reached = append(reached, at.Step)
				t.Run(fmt.Sprintf("%s/%s", sc.name, at.Step), func(t *testing.T) {
					t.Parallel()
					sc.interrupt(newSite(t), resident, at, func() {}, func() {})
				})
			}
		}
		for _, step := range namedSteps(t) {
			if !slices.Contains(reached, step) {
				t.Errorf("no scenario reaches the step %q", step)
			}
		}
	})
}

// namedSteps finds the steps in the engine's source, so that a new one cannot go untested.
func namedSteps(t *testing.T) (steps []string) {
	call := regexp.MustCompile(`\.[Ss]tep\("([^"]+)"\)`)
	for _, dir := range []string{"../../cas", "../../turnlog"} {
		must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			source, err := os.ReadFile(path)
			for _, match := range call.FindAllSubmatch(source, -1) {
				steps = append(steps, string(match[1]))
			}
			return err
		}))
	}
	if len(steps) == 0 {
		t.Fatal("the source names no steps")
	}
	return steps
}

func TestRepeatingAKilledRestoreFinishesIt(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		for _, again := range [][]string{{"checkout", "turn~1"}, {"revert", "2"}} {
			s := newSite(t)
			p := s.newPuppet(resident)
			p.record(2)
			p.dieDuring(order{Operation: again[0], Argument: again[1]}, moment{"restore.file", 3})
			// The command that clears up after it is killed too.
			s.newPuppet(resident).dieDuring(order{Operation: "status"}, moment{"txn.commit", 1})
			s.startResident(resident)
			s.undo(again...)
			s.expect(s.acknowledged[1], "after repeating "+again[0])
		}
	})
}
