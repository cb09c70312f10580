package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/undo-engine/undo/bench/meter"
)

// A step is one timed call through a door.
type step struct {
	name string // empty for one that only prepares the next, and is not recorded
	effect
	call func() error
}

// An effect is how a step bears on the files of its round.
type effect int

const (
	none       effect = iota
	afterEdits        // they are all edited before the step
	afterEdit         // the first is edited before the step
	restores          // the step must change the first, as no other may
)

// A script returns the steps of one round. The path is the first of the files
// that the round edits.
type script func(c *contender, path string) []step

// doorsJob times everything that each door offers. Only undo takes part, so the
// workspace can be whole: what is ignored must cost nothing.
func doorsJob(s *session) error {
	omitted, err := s.tree.omittedEntries()
	if err != nil {
		return err
	}
	s.report.note("For the doors job, %s also had its %d ignored files and directories, and %d turns.", s.tree.Name, len(omitted), s.turns[0])
	if err := s.each(func(c *contender) error { return errors.Join(c.reset(), s.tree.copyEntries(c.root, omitted)) }); err != nil {
		return err
	}
	err = s.each(func(c *contender) error {
		if err := c.setCache(s.cold); err != nil {
			return err
		}
		if _, err := s.time(c, c.firstSnapshot, "CLI: "+firstMeasure); err != nil {
			return err
		}
		return c.turns(s.ctx, s.turns[0])
	})
	if err != nil {
		return err
	}
	for _, door := range []func(*session) error{cliDoor, hookDoor, mcpDoor, apiDoor} {
		if err := door(s); err != nil {
			return err
		}
	}
	return nil
}

// play repeats each script, and records its steps under the prefix.
func (s *session) play(prefix string, scripts ...script) error {
	for _, steps := range scripts {
		err := s.repeat(func(c *contender) error {
			paths, err := c.pick(smallEdit)
			if err != nil {
				return err
			}
			for _, st := range steps(c, paths[0]) {
				if err := s.take(c, st, prefix, paths); err != nil {
					return fmt.Errorf("%s%s: %w", prefix, st.name, err)
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) take(c *contender, st step, prefix string, paths []string) error {
	edited := map[effect][]string{afterEdits: paths, afterEdit: paths[:1]}[st.effect]
	editErr := c.insertLines(edited)
	before, readErr := os.ReadFile(filepath.Join(c.root, paths[0]))
	if err := errors.Join(editErr, readErr); err != nil {
		return err
	}
	if st.name == "" {
		return st.call()
	}
	if _, err := s.time(c, st.call, prefix+st.name); err != nil {
		return err
	}
	after, err := os.ReadFile(filepath.Join(c.root, paths[0]))
	if changed := !bytes.Equal(before, after); err == nil && changed != (st.effect == restores) {
		return fmt.Errorf("%q changed: %t, want %t", paths[0], changed, !changed)
	}
	return err
}

// clocked makes a call that starts no process count as if it were one.
func (c *contender) clocked(call func() error) func() error {
	return func() error {
		start := time.Now()
		err := call()
		c.shell.spent.Add(meter.Cost{Time: time.Since(start)})
		return err
	}
}
