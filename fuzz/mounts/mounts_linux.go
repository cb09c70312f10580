package mounts

import (
	"os"
	"os/exec"
	"syscall"
)

// isolatedVariable marks the process that Isolate has started.
const isolatedVariable = "UNDO_TEST_ISOLATED"

// Isolate runs the test binary again in a mount namespace, and exits as that
// does. No disk then stays mounted however the tests end, and no other package's
// watcher sees one come or go. It returns in the new process, or if no namespace
// is allowed.
func Isolate() {
	self, err := os.Executable()
	if err != nil || os.Getenv(isolatedVariable) != "" {
		return
	}
	tests := exec.Command(self, os.Args[1:]...)
	tests.Env, tests.Stdout, tests.Stderr = append(os.Environ(), isolatedVariable+"=1"), os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if tests.Start() == nil {
		_ = tests.Wait()
		os.Exit(tests.ProcessState.ExitCode())
	}
}
