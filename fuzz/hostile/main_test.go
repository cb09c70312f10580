//go:build linux

package hostile_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"

	"github.com/undo-engine/undo/cli"
	"github.com/undo-engine/undo/fuzz/mounts"
)

var (
	long = flag.Bool("long", false, "run at full size")
	seed = flag.Uint64("seed", 1, "seed of the random choices")
)

// scratch holds every test's files, and this binary under the name of undo.
// Unlike t.TempDir, another user can enter it.
var scratch string

// capVariable makes the undo under test live within memoryCap.
const (
	capVariable = "UNDO_TEST_CAP_MEMORY"
	memoryCap   = 512 << 20
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "undo" {
		os.Exit(runAsUndo())
	}
	mounts.Isolate()
	if err := makeScratch(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func runAsUndo() int {
	// The race detector reserves far more than any cap.
	info, _ := debug.ReadBuildInfo()
	if os.Getenv(capVariable) != "" && !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}); err != nil {
			panic(err)
		}
	}
	if len(os.Args) > 1 && os.Args[1] == dieCommand {
		return dieInRestore(os.Args[2:])
	}
	return cli.Main(os.Args[1:])
}

func makeScratch() (err error) {
	syscall.Umask(0o022)
	if scratch, err = os.MkdirTemp("", "hostile"); err != nil {
		return err
	}
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return err
	}
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(scratch, "undo"), self, 0o755); err != nil {
		return err
	}
	return os.Chmod(scratch, 0o755)
}

// size picks between a quick run's size and a long run's.
func size(quick, full int) int {
	if *long {
		return full
	}
	return quick
}

// needRoot skips a test that another user runs, except in CI.
func needRoot(t *testing.T) {
	t.Helper()
	if os.Getuid() != 0 && os.Getenv("CI") == "" {
		t.Skip("this needs root")
	}
}
