//go:build linux

package faults

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// gauntlet runs random commands and kills each at a random moment.
type gauntlet struct {
	*site
	resident bool
	// lasts is how long each command took when it was last left to finish.
	lasts map[string]time.Duration
	// beforehand and disaster come just before a command, and just after its end.
	beforehand, disaster func()
}

// perSite is how many kills one store takes before all its turns are checked.
const perSite = 20

const keptTurns = 4

func (g *gauntlet) run(kills int) {
	for killed := 0; killed < kills; {
		if g.round() {
			killed++
		}
	}
	g.startResident(g.resident)
	g.expectWhole()
}

// round reports whether its kill came before the command was done.
func (g *gauntlet) round() (killed bool) {
	args, target := g.choose()
	g.startResident(g.resident)
	before := g.walk()
	g.beforehand()
	r, killed := g.runAndKill(args...)
	g.disaster()

	switch {
	case target == nil:
		g.expect(before, "after "+r.text)
	case r.exit == 0:
		g.expect(target, "after "+r.text)
	default:
		g.expectBetween(before, target)
	}
	if (args[0] == "snapshot" || args[0] == "end") && r.exit == 0 {
		g.acknowledge(r.Turn.Number)
	}
	// Now and then the next kill hits the recovery instead.
	if target == nil && g.random.IntN(3) == 0 {
		return killed
	}
	g.startResident(g.resident)
	g.expectLogged()
	g.expectNoTemps()
	if len(g.acknowledged) > 0 && g.random.IntN(3) == 0 {
		g.expectRestores(g.anyTurn())
	}
	return killed
}

// choose returns a command, and the tree that it restores if it does.
func (g *gauntlet) choose() (args []string, target tree) {
	switch choice := g.random.IntN(10); {
	case len(g.acknowledged) == 0 || choice < 4:
		g.edit()
		if g.random.IntN(6) == 0 {
			g.write("big", g.noise(bulk>>g.random.IntN(2)))
		}
		return []string{"snapshot"}, nil
	case choice < 5:
		g.undo("begin", "--session", "agent")
		g.edit()
		return []string{"end", "--session", "agent"}, nil
	case choice < 8:
		g.edit()
		number := g.anyTurn()
		return []string{"checkout", fmt.Sprint(number)}, g.acknowledged[number]
	}
	g.mayDrop(keptTurns)
	return []string{"gc", "--max", fmt.Sprint(keptTurns)}, nil
}

// runAndKill leaves no process alive. A command that had finished is not killed,
// but its resident still is.
func (g *gauntlet) runAndKill(args ...string) (r reply, killed bool) {
	process, wait := g.start(args...)
	began, server := time.Now(), g.server
	limit := hangAfter
	if last := g.lasts[args[0]]; last > 0 && g.random.IntN(4) > 0 {
		limit = time.Duration(g.random.Int64N(int64(last)))
	}
	timer := time.AfterFunc(limit, func() {
		// The command goes too, or it would take over from its resident.
		if server != nil {
			_ = server.Process.Kill()
		}
		_ = process.Kill()
	})
	r = wait()
	inTime := timer.Stop()
	if inTime {
		g.lasts[args[0]] = time.Since(began)
	}
	if inTime && r.exit != 0 {
		g.Fatal(r.text)
	}
	g.killResident()
	return r, r.exit != 0
}

func (g *gauntlet) expectLogged() {
	turns := g.log()
	for number := range g.acknowledged {
		if !slices.ContainsFunc(turns, func(t turn) bool { return t.Number == number }) {
			g.Fatalf("turn %d was acknowledged, and is gone", number)
		}
	}
}

// inBatches shares kills among sites.
func inBatches(t *testing.T, kills int, run func(t *testing.T, kills int)) {
	for batch := 0; batch*perSite < kills; batch++ {
		t.Run(fmt.Sprint(batch), func(t *testing.T) {
			t.Parallel()
			run(t, min(perSite, kills-batch*perSite))
		})
	}
}

func TestRandomKills(t *testing.T) {
	inBothModes(t, func(t *testing.T, resident bool) {
		inBatches(t, *kills/2, func(t *testing.T, kills int) {
			g := gauntlet{newSite(t), resident, make(map[string]time.Duration), func() {}, func() {}}
			g.run(kills)
		})
	})
}
