//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// holdOffUpkeep keeps commands from starting a process that would outlive the test.
func (s *site) holdOffUpkeep() {
	s.Helper()
	must(s.T, os.MkdirAll(filepath.Join(s.home, "run"), 0o700))
	lock := flock.New(filepath.Join(s.home, "run", filepath.Base(s.storeDir())+".upkeep"))
	must(s.T, lock.Lock())
	s.Cleanup(func() { _ = lock.Close() })
}

// startResident starts the resident process, if it is wanted, and waits until it answers.
func (s *site) startResident(wanted bool) {
	s.Helper()
	if !wanted || s.server != nil {
		return
	}
	s.server = s.command(binary, "-C", s.root, "watch", "--serve")
	s.server.Stderr = new(bytes.Buffer)
	must(s.T, s.server.Start())
	// Asking through a command would open the store, and so mend it before the resident could.
	for began := time.Now(); time.Since(began) < hangAfter; time.Sleep(2 * time.Millisecond) {
		if s.listens() {
			return
		}
	}
	s.Fatalf("the resident does not start: %s", s.server.Stderr)
}

// listens reports whether the resident has a socket open.
func (s *site) listens() bool {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.server.Process.Pid))
	return slices.ContainsFunc(files, func(file string) bool {
		target, _ := os.Readlink(file)
		return strings.HasPrefix(target, "socket:")
	})
}

func (s *site) stopResident() { s.Helper(); s.endResident(syscall.SIGTERM) }

func (s *site) killResident() { s.Helper(); s.endResident(syscall.SIGKILL) }

// endResident also notices a resident that had crashed, which a command covers up.
func (s *site) endResident(signal os.Signal) {
	s.Helper()
	server := s.server
	if s.server = nil; server == nil {
		return
	}
	_ = server.Process.Signal(signal)
	_ = server.Wait()
	if code := server.ProcessState.ExitCode(); code != 0 && code != 1 && (signal != syscall.SIGKILL || !wasKilled(server)) {
		s.Fatalf("the resident ended with %v: %.3000s", server.ProcessState, server.Stderr)
	}
}
