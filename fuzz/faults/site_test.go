//go:build linux

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// site is a workspace and its store, with what undo has promised about them.
type site struct {
	*testing.T
	root, home string
	random     *rand.Rand
	edits      int
	// acknowledged holds the workspace as each reported turn left it.
	acknowledged map[int]tree
	// server is the resident process, if one runs.
	server *exec.Cmd
}

func newSite(t *testing.T) *site { return newSiteOn(t, t.TempDir(), t.TempDir()) }

func newSiteOn(t *testing.T, workspaceDisk, storeDisk string) *site {
	s := &site{
		T: t, root: filepath.Join(workspaceDisk, "work"), home: filepath.Join(storeDisk, "home"), acknowledged: make(map[int]tree),
		random: rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(t.Name()))))),
	}
	must(t, os.Mkdir(s.root, 0o755))
	t.Cleanup(s.killResident)
	return s
}

// hangAfter is far longer than any command here takes.
const hangAfter = 5 * time.Minute

func (s *site) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), hangAfter)
	s.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	// The tests start each resident themselves, so that they know whom to kill.
	command.Env = []string{"UNDO_HOME=" + s.home, "HOME=" + s.home, "UNDO_RESIDENT=0"}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// reply is what a command printed with --json, and how it ended.
type reply struct {
	exit   int
	killed bool
	text   string

	Error    struct{ Code, Message, Hint string }
	Warnings []string
	Turn     turn
	Files    []struct{ Path, Action, Reason string }
	// Turns is a list in a log, and a count in a check.
	Turns    json.RawMessage
	Damage   []damage
	Repaired bool
	SetAside string `json:"set_aside"`
}

type turn struct {
	Number           int
	Kind             string
	Counted, Partial bool
}

type damage struct {
	Path, Problem string
	Turns         []int
	Healed        bool
}

// start runs undo in the background. It may be killed, but may not crash.
func (s *site) start(args ...string) (process *os.Process, wait func() reply) {
	s.Helper()
	command := s.command(binary, append([]string{"-C", s.root, "--json"}, args...)...)
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	must(s.T, command.Start())
	began := time.Now()
	return command.Process, func() reply {
		s.Helper()
		_ = command.Wait()
		r := reply{exit: command.ProcessState.ExitCode(), killed: wasKilled(command)}
		r.text = fmt.Sprintf("undo %s: %v: %.3000s%.3000s", strings.Join(args, " "), command.ProcessState, &stdout, &stderr)
		if err := json.Unmarshal(stdout.Bytes(), &r); time.Since(began) >= hangAfter || !r.killed && (err != nil || r.exit == 2) {
			s.Fatalf("it crashed or hung (%v): %s", err, r.text)
		}
		return r
	}
}

func wasKilled(command *exec.Cmd) bool {
	return command.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

// try runs a command that may fail.
func (s *site) try(args ...string) reply {
	s.Helper()
	_, wait := s.start(args...)
	return wait()
}

// undo runs a command that must succeed.
func (s *site) undo(args ...string) reply {
	s.Helper()
	r := s.try(args...)
	if r.exit != 0 {
		s.Fatal(r.text)
	}
	return r
}

// refused runs a command that must fail with a code and a next step, and touch nothing.
func (s *site) refused(code string, args ...string) reply {
	s.Helper()
	before := s.walk()
	r := s.try(args...)
	if r.exit != 1 || r.Error.Code != code || r.Error.Hint == "" {
		s.Fatalf("want the error %s: %s", code, r.text)
	}
	s.expect(before, "after "+r.text)
	return r
}

func (s *site) snapshot() {
	s.Helper()
	s.acknowledge(s.undo("snapshot").Turn.Number)
}

func (s *site) acknowledge(number int) {
	s.Helper()
	if s.acknowledged[number] != nil {
		s.Fatalf("turn number %d is used twice", number)
	}
	s.acknowledged[number] = s.walk()
}

func (s *site) numbers() []int { return slices.Sorted(maps.Keys(s.acknowledged)) }

func (s *site) anyTurn() int { return s.numbers()[s.random.IntN(len(s.acknowledged))] }

// log returns every turn, newest first.
func (s *site) log() (turns []turn) {
	s.Helper()
	if r := s.try("log", "--all", "-n", "100000"); r.Error.Code != "no_history" {
		if r.exit != 0 {
			s.Fatal(r.text)
		}
		must(s.T, json.Unmarshal(r.Turns, &turns))
	}
	return turns
}

// mayDrop releases undo from its promise for the turns that gc need not keep.
func (s *site) mayDrop(keep int) {
	s.Helper()
	for _, t := range s.log() {
		if keep == 0 {
			delete(s.acknowledged, t.Number)
		} else if t.Counted && t.Kind != "checkout" {
			keep--
		}
	}
}

func (s *site) expectRestores(number int) {
	s.Helper()
	s.undo("checkout", fmt.Sprint(number))
	s.expect(s.acknowledged[number], fmt.Sprint("after a checkout of turn ", number))
}

// expectWhole checks every promise: the store records, every acknowledged turn
// restores byte for byte, and nothing is left over.
func (s *site) expectWhole() {
	s.Helper()
	numbers := s.numbers()
	s.write("proof", s.noise(10))
	s.snapshot()
	s.expectNoTemps()
	for _, number := range numbers {
		s.expectRestores(number)
	}
	s.undo("fsck")
	s.stopResident()
	s.expectTidyStore()
}
