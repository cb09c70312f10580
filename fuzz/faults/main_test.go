//go:build linux

package faults

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/undo-engine/undo/fuzz/mounts"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of every random choice")
	kills  = flag.Int("kills", 40, "how many processes to kill at a random moment")
	cuts   = flag.Int("cuts", 0, "how often to cut the power at a random moment, besides at every step; 0 is a quick sample")
	fills  = flag.Int("fills", 48, "how many commands to run on a disk that is full to a random level")
	sweeps = flag.Int("sweeps", 0, "how often to do each harm to each store file; 0 is a quick sample")
)

// roleVariable tells the test binary what it has been started again for.
const roleVariable = "UNDO_FAULTS_ROLE"

// binary is the real undo command.
var binary string

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) == "puppet" {
		servePuppet()
	}
	mounts.Isolate()
	dir, err := os.MkdirTemp("", "undo-faults-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "undo")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "../../cli/undo").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	m.Run()
}

func self() string {
	path, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return path
}

// inBothModes runs a test with and without the resident process.
func inBothModes(t *testing.T, test func(t *testing.T, resident bool)) {
	t.Parallel()
	for name, resident := range map[string]bool{"alone": false, "resident": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, resident)
		})
	}
}

// A store is found closed, or with its newest turns only in a write-ahead log:
// held by a live resident, or left by a killed one.
var conditions = []string{"closed", "resident", "crashed"}

func inEachCondition(t *testing.T, test func(t *testing.T, condition string)) {
	t.Parallel()
	for _, condition := range conditions {
		t.Run(condition, func(t *testing.T) {
			t.Parallel()
			test(t, condition)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
