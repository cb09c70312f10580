package meter

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"time"
)

// sampleEvery is rare enough that sampling does not slow what it watches.
const sampleEvery = 20 * time.Millisecond

// Serve is the launcher's end. It answers requests until there are no more.
func Serve(streams string) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // after Ctrl-C there are still daemons to stop
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var req Request
		if requests.Decode(&req) != nil {
			return
		}
		var rep reply
		if err := launch(req, streams, &rep.Cost); err != nil {
			rep.Error = err.Error()
		}
		runtime.GC() // now, rather than during a command
		if replies.Encode(rep) != nil {
			return
		}
	}
}

func launch(req Request, streams string, used *Cost) error {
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
			peak = max(peak, ProcBytes(fmt.Sprintf("/proc/%d/status", pid), "RssAnon"))
		}
	}
}
