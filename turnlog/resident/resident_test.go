//go:build linux

package resident_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// TestMain lets the test binary stand in for "undo -C ROOT watch FLAG".
func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[3] != "watch" {
		_ = os.Unsetenv("UNDO_RESIDENT")
		os.Exit(m.Run())
	}
	ws := must(must(workspace.DefaultHome()).At(os.Args[2]))
	switch os.Args[4] {
	case "--detach":
		must(0, resident.Detach(ws))
	case "--serve":
		must(0, resident.Serve(context.Background(), ws, turnlog.Options{}))
	default:
		must(0, must(resident.Connect(context.Background(), ws, resident.Options{Start: true})).Close())
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type rig struct {
	*testing.T
	ws workspace.Workspace
}

func newRig(t *testing.T) rig {
	t.Parallel()
	home := workspace.Home{Dir: filepath.Join(t.TempDir(), strings.Repeat("long", 40))}
	r := rig{t, must(home.At(t.TempDir()))}
	r.write("a", "1")
	t.Cleanup(func() { must(resident.Stop(context.Background(), r.ws)) })
	return r
}

func (r rig) write(name, content string) {
	must(0, os.WriteFile(filepath.Join(r.ws.Root, name), []byte(content), 0o644))
}

func (r rig) connect(options resident.Options) turnlog.Service {
	service := must(resident.Connect(r.Context(), r.ws, options))
	r.Cleanup(func() { must(0, service.Close()) })
	return service
}

// pid returns the resident's, or zero if the call ran in this process.
func (r rig) pid(options resident.Options) int {
	service := must(resident.Connect(r.Context(), r.ws, options))
	defer service.Close()
	if status := must(service.Status(r.Context(), turnlog.StatusRequest{})); status.Resident != nil {
		return status.Resident.PID
	}
	return 0
}

func (r rig) snapshot(options resident.Options) int {
	service := must(resident.Connect(r.Context(), r.ws, options))
	defer service.Close()
	return must(service.Snapshot(r.Context(), turnlog.SnapshotRequest{})).Turn.Number
}

// serve runs a resident in this process, and returns a channel that its exit closes.
func (r rig) serve(options turnlog.Options) <-chan struct{} {
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		must(0, resident.Serve(context.Background(), r.ws, options))
	}()
	r.eventually("the resident is up", func() bool {
		service, err := resident.Connect(r.Context(), r.ws, resident.Options{Only: true})
		return err == nil && service.Close() == nil
	})
	return exited
}

func (r rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("still not true: %s", what)
		}
	}
}

func closed(channel <-chan struct{}) func() bool {
	return func() bool {
		select {
		case <-channel:
			return true
		default:
			return false
		}
	}
}

var start = resident.Options{Start: true}

func TestRacingClientsShareOneResident(t *testing.T) {
	r := newRig(t)
	var clients sync.WaitGroup
	var pids sync.Map
	for range 8 {
		clients.Go(func() { pids.Store(r.pid(start), true) })
	}
	clients.Wait()
	pids.Delete(0) // on a crowded machine a client may not wait for the start
	want := r.pid(start)
	for pid := range pids.Range {
		if pid != want {
			t.Errorf("residents %d and %d both served", pid, want)
		}
	}
}

func TestResidentHoldsNoPipeOfItsCaller(t *testing.T) {
	r := newRig(t)
	read, write, err := os.Pipe()
	must(0, err)
	client := exec.Command(os.Args[0], "-C", r.ws.Root, "watch", "")
	client.Env = append(os.Environ(), "UNDO_HOME="+r.ws.Home.Dir)
	client.Stdout, client.Stderr, client.ExtraFiles = write, write, []*os.File{write}
	must(0, errors.Join(client.Run(), write.Close(), read.SetReadDeadline(time.Now().Add(time.Minute))))
	if _, err := io.ReadAll(read); err != nil {
		t.Errorf("the pipe is still open: %v", err)
	}
	r.eventually("a resident runs", func() bool { return r.pid(resident.Options{}) != 0 })
}

func TestDeadOrStuckResidentIsReplaced(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			r := newRig(t)
			r.snapshot(start)
			var old int
			r.eventually("a resident runs", func() bool { old = r.pid(start); return old != 0 })
			must(0, syscall.Kill(old, signal))
			r.write("a", "2")
			if number := r.snapshot(start); number != 2 {
				t.Errorf("the next turn is %d", number)
			}
			if r.pid(start) == old {
				t.Error("the old resident still serves")
			}
		})
	}
}

func TestResidentOfAnotherBuildIsReplaced(t *testing.T) {
	r := newRig(t)
	program, other := must(os.ReadFile(os.Args[0])), filepath.Join(t.TempDir(), "undo")
	program[bytes.Index(program, []byte("Go\x00\x00"))+4]++ // in the build ID
	must(0, os.WriteFile(other, program, 0o755))
	var old *exec.Cmd
	r.eventually("the other build starts", func() bool {
		old = exec.Command(other, "-C", r.ws.Root, "watch", "--serve")
		old.Env = append(os.Environ(), "UNDO_HOME="+r.ws.Home.Dir)
		err := old.Start()
		if !errors.Is(err, syscall.ETXTBSY) {
			must(0, err)
		}
		return err == nil // another test's fork may hold the file open for a moment
	})
	r.eventually("it listens", func() bool {
		sockets, _ := os.ReadFile("/proc/net/unix")
		for _, fd := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", old.Process.Pid))) {
			target, _ := os.Readlink(fd)
			if inode, ok := strings.CutPrefix(target, "socket:["); ok && strings.Contains(string(sockets), strings.TrimSuffix(inode, "]")+" /") {
				return true
			}
		}
		return false
	})
	if pid := r.pid(start); pid == old.Process.Pid {
		t.Error("the other build served the call")
	}
	must(0, old.Wait())
}

func TestResidentExitsByItself(t *testing.T) {
	for name, cause := range map[string]func(rig, *atomic.Int64){
		"idle":              func(_ rig, skew *atomic.Int64) { skew.Add(int64(31 * time.Minute)) },
		"workspace removed": func(r rig, _ *atomic.Int64) { must(0, os.RemoveAll(r.ws.Root)) },
		"store removed":     func(r rig, _ *atomic.Int64) { must(0, os.RemoveAll(r.ws.StoreDir())) },
		"store wanted": func(r rig, _ *atomic.Int64) {
			must(0, must(turnlog.Open(r.Context(), r.ws, turnlog.Options{})).Close())
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var skew atomic.Int64
			exited := r.serve(turnlog.Options{Now: func() time.Time { return time.Now().Add(time.Duration(skew.Load())) }})
			r.snapshot(resident.Options{})
			r.eventually("the resident has exited", func() bool { cause(r, &skew); return closed(exited)() })
		})
	}
}

func TestRemovedStoreStartsAfresh(t *testing.T) {
	r := newRig(t)
	r.serve(turnlog.Options{})
	r.snapshot(resident.Options{})
	r.snapshot(resident.Options{})
	must(0, os.RemoveAll(r.ws.StoreDir()))
	if number := r.snapshot(resident.Options{}); number != 1 {
		t.Errorf("the first turn of a new store is %d", number)
	}
	if result := must(r.connect(resident.Options{}).Fsck(t.Context(), turnlog.FsckRequest{})); len(result.Damage) > 0 {
		t.Errorf("damage: %+v", result.Damage)
	}
}

func TestLongJobFreezesNeitherLogNorStatus(t *testing.T) {
	r := newRig(t)
	reached, proceed := make(chan struct{}), make(chan struct{})
	r.serve(turnlog.Options{Step: func(name string) {
		if name == "rewrite.switch" {
			close(reached)
			<-proceed
		}
	}})
	r.snapshot(resident.Options{})
	service := r.connect(resident.Options{})
	var gc sync.WaitGroup
	gc.Go(func() { must(service.GC(t.Context(), turnlog.GCRequest{})) })
	<-reached

	if log := must(service.Log(t.Context(), turnlog.LogRequest{})); len(log.Turns) != 1 {
		t.Errorf("log: %+v", log)
	}
	if status := must(service.Status(t.Context(), turnlog.StatusRequest{})); status.Busy != "gc" || status.Head.Number != 1 {
		t.Errorf("status: %+v", status)
	}
	close(proceed)
	gc.Wait()
}

func TestOnlyTheOwnerCanReachTheSocket(t *testing.T) {
	r := newRig(t)
	r.ws.Home.Dir = must(os.MkdirTemp("/tmp", "u")) //nolint:usetesting // a test's own directory is too long for a socket
	t.Cleanup(func() { must(resident.Stop(context.Background(), r.ws)); must(0, os.RemoveAll(r.ws.Home.Dir)) })
	r.serve(turnlog.Options{})
	socket := r.ws.RunFile("sock")
	for _, path := range []string{socket, filepath.Dir(socket), fmt.Sprintf("/tmp/undo-%d", os.Geteuid())} {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 || err != nil && path == socket {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}
