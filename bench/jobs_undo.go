package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/undo-engine/undo/bench/meter"
)

// historyJob times the everyday commands at each length of history. It starts
// from a new store, since the jobs before it have made turns of their own.
func historyJob(s *session) error {
	err := s.each(func(c *contender) error {
		err := errors.Join(c.reset(), c.firstSnapshot())
		if err == nil && s.trim {
			err = os.Remove(c.undo().configFile())
		}
		return err
	})
	if err != nil {
		return err
	}
	at := func(turns int) string { return fmt.Sprintf(" after %d turns", turns) }
	made := 0
	for _, turns := range s.turns {
		if err := s.each(func(c *contender) error { return c.turns(s.ctx, turns-made) }); err != nil {
			return err
		}
		if err := s.timeCommands(at(turns), turns); err != nil {
			return err
		}
		made = turns
	}
	return s.each(func(c *contender) error {
		shortest := s.turns[0]
		for _, turns := range s.turns[1:] {
			for _, command := range strings.Fields("log status diff snapshot revert checkout gc") {
				s.recordRatio(c, fmt.Sprintf("%s%s, against %d", command, at(turns), shortest),
					s.report.find(s.tree.Name, command+at(turns)), s.report.find(s.tree.Name, command+at(shortest)))
			}
		}
		return nil
	})
}

// timeCommands ends with gc, which takes the history back to so many turns.
func (s *session) timeCommands(suffix string, turns int) error {
	command := func(c *contender, args ...string) error {
		_, err := s.time(c, func() error { return c.shell.run(args...) }, args[0]+suffix)
		return err
	}
	for _, args := range [][]string{{"log"}, {"status"}, {"diff", "turn~1", "turn"}} {
		if err := s.repeat(func(c *contender) error { return command(c, args...) }); err != nil {
			return err
		}
	}
	err := s.repeat(func(c *contender) error {
		_, err := s.timeSnapshot(c, "snapshot"+suffix)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.timeRestores(suffix, func(c *contender) ([]string, error) { return c.edit(smallEdit) }); err != nil {
		return err
	}
	if s.trim {
		turns = min(turns, defaultKept)
	}
	return s.repeat(func(c *contender) error {
		if err := c.turns(s.ctx, 1); err != nil { // so that there is one to drop
			return err
		}
		return command(c, "gc", "--max", strconv.Itoa(turns))
	})
}

// idleJob first waits out the work that the resident process saves for a quiet
// moment, and then watches it.
func idleJob(s *session) error {
	return s.each(func(c *contender) error {
		pid, err := c.daemon()
		if err != nil {
			return err
		}
		for _, period := range []string{"first", "next"} {
			before, beforeErr := meter.CPUTime(pid)
			sleepErr := s.sleep(s.idle)
			after, afterErr := meter.CPUTime(pid)
			if err := errors.Join(beforeErr, sleepErr, afterErr); err != nil {
				return err
			}
			s.record(c, fmt.Sprintf("idle: CPU time in the %s %v", period, s.idle), seconds, (after - before).Seconds())
		}
		s.record(c, "idle: memory", size, float64(meter.ProcBytes(fmt.Sprintf("/proc/%d/status", pid), "VmRSS")))
		status, err := c.undo().residentStatus()
		if err == nil {
			s.record(c, "idle: heap", size, float64(status.HeapBytes))
		}
		return err
	})
}
