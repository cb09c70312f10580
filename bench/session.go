package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/undo-engine/undo/bench/meter"
)

// settle is long enough for every tool to trust the times of a new copy.
const settle = 1100 * time.Millisecond

// A session is a series of jobs on one tree.
type session struct {
	*bench
	ctx  context.Context
	tree *tree

	all        []*contender
	contenders []*contender // those in the current job
}

// A contender is a tool with a workspace of its own.
type contender struct {
	kind
	tool
	workingCopy
	shell   *shell
	ready   bool // it has a store with a first snapshot
	prompts int  // how many the hooks have reported
}

func (c *contender) undo() *undoTool { return c.tool.(*undoTool) }

func (s *session) open(base string, jobs []job) error {
	for _, k := range s.kinds {
		if !slices.ContainsFunc(jobs, func(j job) bool { return j.wants(k) }) {
			continue
		}
		root := filepath.Join(base, k.name, "workspace")
		if err := errors.Join(s.ctx.Err(), s.tree.copyTo(root)); err != nil {
			return err
		}
		sh := &shell{launcher: s.launcher, program: s.programs[k.program], root: root, home: filepath.Join(base, k.name, "home")}
		s.all = append(s.all, &contender{kind: k, tool: k.open(sh, k.watcher), shell: sh,
			workingCopy: workingCopy{root: root, tree: s.tree, copied: time.Now()}})
	}
	return s.sleep(settle)
}

func (s *session) close() (err error) {
	for _, c := range s.all {
		if _, statErr := os.Stat(c.storeDir()); statErr == nil {
			err = errors.Join(err, c.stop())
		}
	}
	return err
}

func (s *session) run(j job) error {
	s.contenders = slices.DeleteFunc(slices.Clone(s.all), func(c *contender) bool { return !j.wants(c.kind) })
	if len(s.contenders) == 0 {
		s.report.note("The %s job was left out: it is for none of these tools.", j.name)
	}
	err := s.each(func(c *contender) error {
		c.random = rand.New(rand.NewPCG(s.seed, 1))
		if j.fromScratch {
			return nil
		}
		return c.warmUp()
	})
	if err != nil {
		return err
	}
	return j.run(s)
}

func (s *session) sleep(d time.Duration) error {
	select {
	case <-s.ctx.Done():
	case <-time.After(d):
	}
	return s.ctx.Err()
}

// each calls f once for each contender.
func (s *session) each(f func(*contender) error) error {
	return s.rounds(1, time.Hour, f)
}

// repeat calls f for the contenders in turn, so that a slow spell of the machine
// falls on them all, until each has had its runs or spent its budget.
func (s *session) repeat(f func(*contender) error) error { return s.rounds(s.runs, s.budget, f) }

func (s *session) rounds(n int, budget time.Duration, f func(*contender) error) error {
	spent := make([]time.Duration, len(s.contenders))
	for round := range n {
		for i := range s.contenders {
			i = (i + round) % len(s.contenders) // nobody always goes first
			if spent[i] >= budget {
				continue
			}
			if err := s.ctx.Err(); err != nil {
				return err
			}
			start := time.Now()
			if err := f(s.contenders[i]); err != nil {
				return fmt.Errorf("%s: %w", s.contenders[i].name, err)
			}
			spent[i] += time.Since(start)
		}
	}
	return nil
}

// record adds a sample to the report.
func (s *session) record(c *contender, measure string, u unit, value float64) {
	s.report.add(s.tree.Name, measure, u, c.name, value)
}

// time runs f and records how long its processes took, under each measure.
// Earlier writes are flushed first, or the next tool to sync would pay for them.
func (s *session) time(c *contender, f func() error, measures ...string) (meter.Cost, error) {
	if !s.noSync {
		meter.SyncDisks()
	}
	c.shell.spent = meter.Cost{}
	if err := f(); err != nil {
		return meter.Cost{}, err
	}
	for _, measure := range measures {
		s.record(c, measure, seconds, c.shell.spent.Time.Seconds())
	}
	return c.shell.spent, nil
}

// recordMemory records the peak of a command, plus that of its daemon so far.
func (s *session) recordMemory(c *contender, measure string, used meter.Cost) error {
	pid, err := c.daemon()
	if peak := used.PeakRSS + meter.ProcBytes(fmt.Sprintf("/proc/%d/status", pid), "VmHWM"); peak > 0 {
		s.record(c, measure+": peak memory", size, float64(peak))
	}
	if used.PeakHeap > 0 && !c.watcher {
		s.record(c, measure+": peak heap", size, float64(used.PeakHeap))
	}
	return err
}

// reset gives the contender an empty store and no daemon.
func (c *contender) reset() error {
	if c.ready {
		if err := c.stop(); err != nil {
			return err
		}
	}
	c.ready = false
	if err := errors.Join(os.RemoveAll(c.storeDir()), os.RemoveAll(c.shell.home), os.Mkdir(c.shell.home, 0o700)); err != nil {
		return err
	}
	return c.create()
}

func (c *contender) firstSnapshot() error {
	if err := c.start(); err != nil {
		return err
	}
	c.ready = true
	return c.snapshot()
}

// warmUp leaves the contender with its daemon up and its caches full.
func (c *contender) warmUp() error {
	first := c.start // a daemon may have left while others were timed
	if !c.ready {
		if err := c.reset(); err != nil {
			return err
		}
		first = c.firstSnapshot
	}
	if err := first(); err != nil {
		return err
	}
	_, err := c.save()
	return err
}

// save takes a snapshot that lasts, and returns its name.
func (c *contender) save() (string, error) {
	if err := c.snapshot(); err != nil {
		return "", err
	}
	return c.keep()
}

// turns makes n turns of small edits.
func (c *contender) turns(ctx context.Context, n int) error {
	for range n {
		if _, err := c.edit(smallEdit); err != nil {
			return err
		}
		if _, err := c.save(); err != nil || ctx.Err() != nil {
			return errors.Join(ctx.Err(), err)
		}
	}
	return nil
}

// storeSize measures the store at rest, with no daemon holding it open.
func (c *contender) storeSize() (float64, error) {
	if err := c.stop(); err != nil {
		return 0, err
	}
	bytes, err := meter.DiskUsage(c.storeDir())
	return float64(bytes), errors.Join(err, c.start())
}
