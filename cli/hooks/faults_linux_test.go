package hooks_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/undo-engine/undo/cli/e2e/sandbox"
)

func TestAFullDiskIsReported(t *testing.T) {
	bothWays(t, sandbox.Files{"a.txt": "a", "~/.undo/mount-point": ""}, func(t *testing.T, r rig) {
		// The small disk is mounted in a namespace that ends with the script.
		cmd := r.Command("sh", "-ec", `PATH=$PATH:/usr/bin:/bin
			mount -t tmpfs -o size=256m none ~/.undo
			undo snapshot >/dev/null
			cat /dev/zero >~/.undo/filler 2>/dev/null || echo changed >a.txt
			undo hook claude
			undo watch --stop >/dev/null`)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		cmd.Stdin = strings.NewReader(`{"hook_event_name": "UserPromptSubmit", "session_id": "s"}`)
		result := r.Run(cmd)
		var answer reply
		if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil || result.Exit != 0 {
			t.Fatalf("%+v", result)
		}
		r.expectOff(answer, "space")
	})
}

// Badger dies of SIGBUS when the disk fills under it.
func TestTheHookOutlivesACrashOfTheEngine(t *testing.T) {
	r := rig{sandbox.New(t, nil), t}
	r.Env["UNDO_RESIDENT"] = "0"
	defer r.lockStore().Close() // which holds the worker still

	var stdout strings.Builder
	cmd := r.Command("undo", "hook", "claude")
	cmd.Stdin, cmd.Stdout = strings.NewReader(`{"hook_event_name": "UserPromptSubmit", "session_id": "s"}`), &stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(workerOf(t, cmd.Process.Pid), syscall.SIGBUS); err != nil {
		t.Fatal(err)
	}
	var answer reply
	if err := cmd.Wait(); err != nil || json.Unmarshal([]byte(stdout.String()), &answer) != nil {
		t.Fatalf("%v: %s", err, &stdout)
	}
	r.expectOff(answer, "the engine crashed")
}

// workerOf waits for a hook to start its worker.
func workerOf(t *testing.T, hook int) int {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(5 * time.Millisecond) {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, process := range processes {
			status, _ := os.ReadFile(process + "/status")
			if !strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", hook)) {
				continue
			}
			if environment, _ := os.ReadFile(process + "/environ"); strings.Contains(string(environment), "UNDO_HOOK_WORKER=") {
				pid, _ := strconv.Atoi(filepath.Base(process))
				return pid
			}
		}
	}
	t.Fatal("the hook started no worker")
	return 0
}
