package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	// keepAll is more turns than any job makes.
	keepAll = "1000000"
	// defaultKept is the default of max_turns.
	defaultKept = 300
)

type undoTool struct {
	*shell
	resident bool
}

func openUndo(sh *shell, resident bool) tool {
	u := &undoTool{sh, resident}
	sh.env = []string{"UNDO_HOME=" + u.storeDir()}
	if !resident {
		sh.env = append(sh.env, "UNDO_RESIDENT=0")
	}
	return u
}

func (u *undoTool) storeDir() string { return filepath.Join(u.home, "undo") }

func (u *undoTool) configFile() string { return filepath.Join(u.storeDir(), "config.toml") }

// create only keeps the store from trimming itself, which the peers do not do.
// The first snapshot makes the store.
func (u *undoTool) create() error {
	if err := os.Mkdir(u.storeDir(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(u.configFile(), []byte("max_turns = "+keepAll+"\n"), 0o600)
}

func (u *undoTool) start() error {
	if !u.resident {
		return nil
	}
	return u.run("watch")
}

func (u *undoTool) stop() error {
	if !u.resident {
		return nil
	}
	return u.run("watch", "--stop")
}

func (u *undoTool) daemon() (int, error) {
	if !u.resident {
		return 0, nil
	}
	status, err := u.residentStatus()
	return status.PID, err
}

func (u *undoTool) snapshot() error                { return u.run("snapshot") }
func (u *undoTool) keep() (string, error)          { return "", nil }
func (u *undoTool) restore(string, []string) error { return u.run("revert") }
func (u *undoTool) compact() error                 { return u.run("gc", "--max", keepAll) }

func (u *undoTool) query(result any, args ...string) error {
	out, err := u.pipe("", append(args, "--json")...)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(out), result)
}

type residentStatus struct {
	PID       int    `json:"pid"`
	Polling   string `json:"polling"`
	HeapBytes int64  `json:"heap_bytes"`
}

// residentStatus fails unless a resident process is watching the workspace, so
// that a fallback is never timed under its name.
func (u *undoTool) residentStatus() (residentStatus, error) {
	var status struct{ Resident residentStatus }
	err := u.query(&status, "status")
	switch {
	case err == nil && status.Resident.PID == 0:
		err = errors.New("the resident process is not running")
	case err == nil && status.Resident.Polling != "":
		err = fmt.Errorf("the resident process is not watching: %s", status.Resident.Polling)
	}
	return status.Resident, err
}

type turnSummary struct {
	Number int
	Key    string
	Counts struct{ Modified int }
	Unsure int
}

func (u *undoTool) latestTurn() (turnSummary, error) {
	var log struct{ Turns []turnSummary }
	if err := u.query(&log, "log", "-n", "1"); err != nil {
		return turnSummary{}, err
	}
	if len(log.Turns) == 0 {
		return turnSummary{}, errors.New("the log is empty")
	}
	return log.Turns[0], nil
}
