//go:build linux

package faults

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// A puppet is this test binary as a process that runs the engine on order, and
// can kill itself at a named step. As a resident it keeps one engine open.

// moment is the Nth time that an operation reaches a step.
type moment struct {
	Step string
	Nth  int
}

type order struct {
	Operation, Argument string
	DieAt               moment
}

type outcome struct {
	Turn  int
	Steps []moment
	Err   string
}

func servePuppet() {
	home, homeErr := workspace.DefaultHome()
	ws, err := home.At(os.Args[1])
	if err != nil || homeErr != nil {
		panic(errors.Join(homeErr, err))
	}
	var (
		mu     sync.Mutex
		now    order
		done   outcome
		counts = make(map[string]int)
		engine *turnlog.Engine
	)
	options := turnlog.Options{Resident: os.Args[2] == "true", Step: func(name string) {
		mu.Lock()
		defer mu.Unlock()
		counts[name]++
		if done.Steps = append(done.Steps, moment{name, counts[name]}); now.DieAt == (moment{name, counts[name]}) {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}}
	for orders := json.NewDecoder(os.Stdin); orders.Decode(&now) == nil; done = (outcome{}) {
		clear(counts)
		if engine == nil {
			if engine, err = turnlog.Open(context.Background(), ws, options); err != nil {
				panic(err)
			}
		}
		done.Turn, err = obey(engine, now)
		if !options.Resident {
			engine, err = nil, errors.Join(err, engine.Close())
		}
		if err != nil {
			done.Err = err.Error()
		}
		_ = json.NewEncoder(os.Stdout).Encode(done)
	}
	os.Exit(0)
}

func obey(engine *turnlog.Engine, o order) (turn int, err error) {
	ctx := context.Background()
	switch o.Operation {
	case "snapshot":
		result, err := engine.Snapshot(ctx, turnlog.SnapshotRequest{})
		if err != nil {
			return 0, err
		}
		return result.Turn.Number, nil
	case "checkout":
		_, err = engine.Checkout(ctx, turnlog.CheckoutRequest{Ref: o.Argument})
	case "revert":
		_, err = engine.Revert(ctx, turnlog.RevertRequest{Ref: o.Argument})
	case "status":
		_, err = engine.Status(ctx, turnlog.StatusRequest{})
	case "gc":
		keep, _ := strconv.Atoi(o.Argument)
		_, err = engine.GC(ctx, turnlog.GCRequest{Max: keep})
	case "upkeep":
		err = engine.Upkeep(ctx)
	case "repair":
		_, err = engine.Fsck(ctx, turnlog.FsckRequest{Repair: true})
	default:
		err = fmt.Errorf("no operation %q", o.Operation)
	}
	return 0, err
}

type puppet struct {
	*site
	// obey returns false if the puppet has died.
	obey func(order) (outcome, bool)
	kill func()
}

func (s *site) newPuppet(resident bool) *puppet {
	s.Helper()
	command := s.command(self(), s.root, strconv.FormatBool(resident))
	command.Env, command.Stderr = append(command.Env, roleVariable+"=puppet"), os.Stderr
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	must(s.T, errors.Join(inErr, outErr, command.Start()))
	outcomes := json.NewDecoder(bufio.NewReader(out))
	p := &puppet{site: s, kill: sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})}
	s.Cleanup(p.kill)
	p.obey = func(o order) (done outcome, alive bool) {
		s.Helper()
		must(s.T, json.NewEncoder(in).Encode(o))
		if outcomes.Decode(&done) != nil {
			if p.kill(); o.DieAt.Step == "" || !wasKilled(command) {
				s.Fatalf("the puppet ended with %v during %+v", command.ProcessState, o)
			}
			return done, false
		} else if done.Err != "" {
			s.Fatalf("%+v: %s", o, done.Err)
		}
		return done, true
	}
	return p
}

// record makes some turns, each after an edit.
func (p *puppet) record(turns int) {
	p.Helper()
	for range turns {
		p.edit()
		done, _ := p.obey(order{Operation: "snapshot"})
		p.acknowledge(done.Turn)
	}
}

// dieDuring runs an operation that must reach its fatal step.
func (p *puppet) dieDuring(o order, at moment) {
	p.Helper()
	o.DieAt = at
	if _, alive := p.obey(o); alive {
		p.Fatalf("%+v was never reached", at)
	}
}
