package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const (
	dataFile    = "data.bin"
	churnedSize = 5_000_000
	churnTurns  = 20
)

func growthJob(s *session) error {
	measure := fmt.Sprintf("store growth over %d turns", s.growthTurns)
	return s.each(func(c *contender) error {
		// Starting compacted keeps gc's gains on older data out of the figure.
		var sizes []float64
		for _, step := range []func() error{c.compact, func() error { return c.turns(s.ctx, s.growthTurns) }, c.compact} {
			if err := step(); err != nil {
				return err
			}
			bytes, err := c.storeSize()
			if err != nil {
				return err
			}
			sizes = append(sizes, bytes)
		}
		s.record(c, measure, size, sizes[1]-sizes[0])
		s.record(c, measure+", after gc", size, sizes[2]-sizes[0])
		return nil
	})
}

func bigFile(b *bench, dir string) error {
	return writeData(dir, rand.New(rand.NewPCG(b.seed, 0)), b.bigMB*1_000_000)
}

func churnedFile(b *bench, dir string) error {
	return writeData(dir, rand.New(rand.NewPCG(b.seed, 0)), churnedSize)
}

func writeData(dir string, random *rand.Rand, size int) error {
	return os.WriteFile(filepath.Join(dir, dataFile), randomBytes(random, size), 0o666)
}

func bigFileJob(s *session) error {
	measure := fmt.Sprintf("snapshot after an insert into %d MB", s.bigMB)
	return s.each(func(c *contender) error {
		name, keepErr := c.keep()
		original, stateErr := c.state()
		before, sizeErr := c.storeSize()
		data, readErr := os.ReadFile(filepath.Join(c.root, dataFile))
		if err := errors.Join(keepErr, stateErr, sizeErr, readErr); err != nil {
			return err
		}
		data = slices.Insert(data, len(data)/3, []byte("inserted")...)
		if err := os.WriteFile(filepath.Join(c.root, dataFile), data, 0o666); err != nil {
			return err
		}

		used, err := s.time(c, c.snapshot, measure)
		if err != nil {
			return err
		}
		if err := s.recordMemory(c, measure, used); err != nil {
			return err
		}
		after, err := c.storeSize()
		if err != nil {
			return err
		}
		s.record(c, measure+": store growth", size, after-before)
		if err := c.restore(name, []string{dataFile}); err != nil {
			return err
		}
		return s.verify(c, original)
	})
}

func reclaimJob(s *session) error {
	return s.each(func(c *contender) error {
		var states []state
		for range churnTurns {
			if err := errors.Join(writeData(c.root, c.random, churnedSize), c.snapshot()); err != nil {
				return err
			}
			now, err := c.state()
			if err != nil {
				return err
			}
			states = append(states, now)
		}
		latest, logErr := c.undo().latestTurn()
		before, sizeErr := c.storeSize()
		if err := errors.Join(logErr, sizeErr); err != nil {
			return err
		}
		if _, err := s.time(c, func() error { return c.shell.run("gc", "--max", "2") }, "gc --max 2"); err != nil {
			return err
		}
		after, err := c.storeSize()
		if err != nil {
			return err
		}
		s.record(c, "store size before gc", size, before)
		s.record(c, "store size after gc", size, after)

		for _, back := range []int{1, 0} {
			if err := c.shell.run("checkout", strconv.Itoa(latest.Number-back)); err != nil {
				return err
			}
			if err := s.verify(c, states[churnTurns-1-back]); err != nil {
				return err
			}
		}
		return nil
	})
}
