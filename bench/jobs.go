package main

import (
	"errors"
	"fmt"

	"github.com/undo-engine/undo/bench/meter"
)

// smallEdit is how many files an ordinary turn edits.
const smallEdit = 10

// The measures that more than one job knows.
const (
	firstMeasure    = "first snapshot"
	snapshotMeasure = "snapshot after 10 edits"
)

// A job records one or more measures of each contender.
type job struct {
	name, about string
	run         func(*session) error
	// only limits the job to some tools.
	only func(kind) bool
	// files makes the job's own tree, if it does not use the shared ones.
	files func(b *bench, dir string) error
	// fromScratch says that the job takes the first snapshot itself.
	fromScratch bool
}

func (j job) wants(k kind) bool { return j.only == nil || j.only(k) }

func isResident(k kind) bool { return k.isUndo() && k.watcher }

// jobs run in this order, which puts those that age the store or add to the
// workspace last.
var jobs = []job{
	{name: "first", about: "the first snapshot: time, memory and store size", run: firstJob, fromScratch: true},
	{name: "snapshot", about: "a snapshot after 10 edits", run: snapshotJob},
	{name: "scale", about: "the two above, as multiples of their times on the first tree", run: scaleJob},
	{name: "restore", about: "revert and checkout of 10 edits", run: restoreJob},
	{name: "hook", about: "Claude Code's hooks around a shell call, against a snapshot", run: hookJob, only: isResident},
	{name: "idle", about: "the resident process at rest: CPU and memory", run: idleJob, only: isResident},
	{name: "growth", about: "store growth over many small turns, before and after each tool's gc", run: growthJob},
	{name: "history", about: "log, status, diff, snapshot, revert, checkout and gc as turns pile up", run: historyJob, only: kind.isUndo},
	{name: "bulk", about: "revert and checkout of many files, half edited and half deleted", run: bulkJob},
	{name: "doors", about: "every command through the CLI, hooks, MCP and Go API, with the ignored files and .git in place", run: doorsJob, only: kind.isUndo, fromScratch: true},
	{name: "bigfile", about: "inserting a few bytes into one large file", run: bigFileJob, files: bigFile},
	{name: "reclaim", about: "gc --max 2 after twenty turns that each rewrite 5 MB", run: reclaimJob, files: churnedFile, only: kind.isUndo},
}

func firstJob(s *session) error {
	return s.repeat(func(c *contender) error {
		if err := errors.Join(c.reset(), c.setCache(s.cold)); err != nil {
			return err
		}
		used, err := s.time(c, c.firstSnapshot, firstMeasure)
		if err != nil {
			return err
		}
		if err := s.recordMemory(c, firstMeasure, used); err != nil {
			return err
		}
		bytes, err := c.storeSize()
		if err == nil {
			s.record(c, firstMeasure+": store size", size, bytes)
		}
		return err
	})
}

func snapshotJob(s *session) error {
	last := map[*contender]meter.Cost{}
	err := s.repeat(func(c *contender) (err error) {
		last[c], err = s.timeSnapshot(c, snapshotMeasure)
		return err
	})
	if err != nil {
		return err
	}
	return s.each(func(c *contender) error {
		return s.recordMemory(c, snapshotMeasure, meter.Cost{PeakRSS: last[c].PeakRSS})
	})
}

func (s *session) timeSnapshot(c *contender, measure string) (meter.Cost, error) {
	if _, err := c.edit(smallEdit); err != nil {
		return meter.Cost{}, err
	}
	used, err := s.time(c, c.snapshot, measure)
	if err == nil {
		_, err = c.keep()
	}
	return used, err
}

func scaleJob(s *session) error {
	base := s.report.Trees[0]
	if base.Name == s.tree.Name {
		return nil
	}
	against := fmt.Sprintf(", against %s (%.1fx the files)", base.Name, float64(s.tree.Files)/float64(base.Files))
	return s.each(func(c *contender) error {
		for _, measure := range []string{firstMeasure, snapshotMeasure} {
			s.recordRatio(c, measure+against, s.report.find(s.tree.Name, measure), s.report.find(base.Name, measure))
		}
		return nil
	})
}

// recordRatio records a contender's median in one row over that in another, if
// it has both.
func (s *session) recordRatio(c *contender, measure string, over, under *row) {
	if a, b := over.median(c.name), under.median(c.name); a > 0 && b > 0 {
		s.record(c, measure, ratio, a/b)
	}
}

func restoreJob(s *session) error {
	return s.timeRestores(" of 10 edits", func(c *contender) ([]string, error) { return c.edit(smallEdit) })
}

func bulkJob(s *session) error {
	for _, n := range s.bulk {
		if n > len(s.tree.editable) {
			s.report.note("%s has too few source files for a restore of %d.", s.tree.Name, n)
			continue
		}
		if err := s.timeRestores(fmt.Sprintf(" of %d files", n), func(c *contender) ([]string, error) { return c.wreck(n) }); err != nil {
			return err
		}
	}
	return nil
}

// timeRestores times going back over a turn that change makes. Undo has two
// ways to do it; a peer's one way stands against both.
func (s *session) timeRestores(suffix string, change func(*contender) ([]string, error)) error {
	revert, checkout := "revert"+suffix, "checkout"+suffix
	names, states := map[*contender]string{}, map[*contender]state{}
	err := s.each(func(c *contender) error {
		var saveErr, stateErr error
		names[c], saveErr = c.save()
		states[c], stateErr = c.state()
		return errors.Join(saveErr, stateErr)
	})
	if err != nil {
		return err
	}
	goBack := func(c *contender, restore func(changed []string) error, measures ...string) error {
		changed, err := change(c)
		if err != nil {
			return err
		}
		if _, err := c.save(); err != nil {
			return err
		}
		if _, err := s.time(c, func() error { return restore(changed) }, measures...); err != nil {
			return err
		}
		return s.verify(c, states[c])
	}
	return s.repeat(func(c *contender) error {
		restore := func(changed []string) error { return c.restore(names[c], changed) }
		if !c.isUndo() {
			return goBack(c, restore, revert, checkout)
		}
		if err := goBack(c, restore, revert); err != nil {
			return err
		}
		return goBack(c, func([]string) error { return c.shell.run("checkout", "turn~1") }, checkout)
	})
}

// verify checks a restore. One wrong restore ends the run.
func (s *session) verify(c *contender, want state) error {
	err := c.verify(want)
	if err == nil {
		s.report.Restores++
	}
	return err
}
