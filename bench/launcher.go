package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"time"
)

// launcherEnv makes this program a launcher. It names the directory for the
// commands' standard streams.
const launcherEnv = "UNDO_BENCH_LAUNCHER"

// sampleEvery is rare enough that sampling does not slow what it watches.
const sampleEvery = 20 * time.Millisecond

// A launcher is a small second process that starts and times every command.
// The harness cannot do so itself: Linux starts a child's peak memory at its
// parent's, and the harness holds whole trees.
type launcher struct {
	process  *exec.Cmd
	streams  string
	requests io.WriteCloser
	replies  *json.Decoder
}

type request struct {
	Args, Env []string
	Dir       string
}

type reply struct {
	Cost  cost
	Error string
}

// cost is what one or more processes used, one after another.
type cost struct {
	Time time.Duration
	// PeakRSS includes mapped files. PeakHeap is anonymous memory alone, and is
	// zero for a process too brief to be sampled.
	PeakRSS, PeakHeap int64
}

func (c *cost) add(next cost) {
	*c = cost{c.Time + next.Time, max(c.PeakRSS, next.PeakRSS), max(c.PeakHeap, next.PeakHeap)}
}

func startLauncher(streams string) (*launcher, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(self)
	process.Env, process.Stderr = append(os.Environ(), launcherEnv+"="+streams), os.Stderr
	requests, inErr := process.StdinPipe()
	replies, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &launcher{process, streams, requests, json.NewDecoder(replies)}, process.Start()
}

func (l *launcher) close() error { return errors.Join(l.requests.Close(), l.process.Wait()) }

// run runs one command to its end and returns its standard output.
func (l *launcher) run(req request, stdin []byte) ([]byte, cost, error) {
	var rep reply
	if err := os.WriteFile(filepath.Join(l.streams, "stdin"), stdin, 0o600); err != nil {
		return nil, cost{}, err
	}
	if err := errors.Join(json.NewEncoder(l.requests).Encode(req), l.replies.Decode(&rep)); err != nil {
		return nil, cost{}, fmt.Errorf("launcher: %w", err)
	}
	stdout, err := os.ReadFile(filepath.Join(l.streams, "stdout"))
	if rep.Error != "" {
		stderr, _ := os.ReadFile(filepath.Join(l.streams, "stderr"))
		err = fmt.Errorf("%q: %s\n%.2000s", req.Args, rep.Error, bytes.TrimSpace(append(stderr, stdout...)))
	}
	return stdout, rep.Cost, err
}

// serveIfLauncher does not return in a process that startLauncher started.
func serveIfLauncher() {
	streams := os.Getenv(launcherEnv)
	if streams == "" {
		return
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // after Ctrl-C there are still daemons to stop
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var req request
		if requests.Decode(&req) != nil {
			os.Exit(0)
		}
		var rep reply
		if err := launch(req, streams, &rep.Cost); err != nil {
			rep.Error = err.Error()
		}
		runtime.GC() // now, rather than during a command
		if replies.Encode(rep) != nil {
			os.Exit(1)
		}
	}
}

func launch(req request, streams string, used *cost) error {
	stdin, err := os.Open(filepath.Join(streams, "stdin"))
	if err != nil {
		return err
	}
	defer stdin.Close()
	stdout, err := createAfresh(filepath.Join(streams, "stdout"))
	if err != nil {
		return err
	}
	defer stdout.Close()
	stderr, err := createAfresh(filepath.Join(streams, "stderr"))
	if err != nil {
		return err
	}
	defer stderr.Close()
	cmd := exec.Command(req.Args[0], req.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = req.Dir, req.Env, stdin, stdout, stderr

	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	exited, heap := make(chan struct{}), make(chan int64)
	go func() { heap <- peakHeap(cmd.Process.Pid, exited) }()
	err = cmd.Wait()
	used.Time = time.Since(start)
	close(exited)
	used.PeakRSS, used.PeakHeap = peakRSS(cmd.ProcessState), <-heap
	return err
}

// createAfresh does not truncate, which makes ext4 flush the file on close.
func createAfresh(path string) (*os.File, error) {
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	return os.Create(path)
}

func peakHeap(pid int, exited <-chan struct{}) (peak int64) {
	for tick := time.Tick(sampleEvery); ; {
		select {
		case <-exited:
			return peak
		case <-tick:
			peak = max(peak, procBytes(fmt.Sprintf("/proc/%d/status", pid), "RssAnon"))
		}
	}
}
