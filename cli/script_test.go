//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/undo-engine/undo/cli"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// userVariable makes the undo under test give up root.
const userVariable = "UNDO_TEST_UID"

// TestMain puts this binary on the PATH as "undo".
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"undo": func() {
		if id, err := strconv.Atoi(os.Getenv(userVariable)); err == nil && os.Getuid() == 0 {
			if syscall.Setgroups(nil) != nil || syscall.Setgid(id) != nil || syscall.Setuid(id) != nil {
				panic("cannot give up root")
			}
		}
		os.Exit(cli.Main(os.Args[1:]))
	}})
}

// TestScripts runs each transcript in the workspace $WORK/p, with and without
// the resident process.
func TestScripts(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) { runScripts(t, "testdata/script", mode, nil) })
}

// TestGoingBack runs the transcripts whose promise holds for both ways back.
func TestGoingBack(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		for way, ref := range map[string]string{"checkout": "turn~1", "revert": "turn"} {
			t.Run(way, func(t *testing.T) {
				runScripts(t, "testdata/script/back", mode, []string{"WAY=" + way, "BACK=" + ref})
			})
		}
	})
}

func eachMode(t *testing.T, test func(t *testing.T, mode string)) {
	for _, mode := range []string{"direct", "resident"} {
		t.Run(mode, func(t *testing.T) { test(t, mode) })
	}
}

func runScripts(t *testing.T, dir, mode string, vars []string) {
	testscript.Run(t, testscript.Params{
		Dir: dir, Cmds: scriptCommands(), RequireUniqueNames: true,
		Condition: func(name string) (bool, error) {
			switch name {
			case "resident":
				return mode == name, nil
			case "checkout", "revert":
				return slices.Contains(vars, "WAY="+name), nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Setup: func(env *testscript.Env) error {
			box, err := newSandbox(env.WorkDir, mode)
			if err != nil {
				return err
			}
			env.Cd, env.Vars = box.project, slices.Concat(env.Vars, box.vars, vars)
			env.Defer(box.stopResidents)
			// A file of this name has the whole script run without root.
			if _, err := os.Stat(filepath.Join(env.WorkDir, "unprivileged")); err == nil && os.Getuid() == 0 {
				box.vars = append(box.vars, userVariable+"="+strconv.Itoa(nobody))
				env.Setenv(userVariable, strconv.Itoa(nobody))
				if err := handOver(env.WorkDir); err != nil {
					return err
				}
			}
			if mode == "resident" {
				if out, err := box.command("undo", "watch").CombinedOutput(); err != nil {
					return fmt.Errorf("undo watch: %w: %s", err, out)
				}
			}
			return nil
		},
	})
}

// sandbox is a project and a home directory that belong to one test.
type sandbox struct {
	project, home string
	vars          []string
}

func newSandbox(dir, mode string) (*sandbox, error) {
	dir = workspace.Resolve(dir)
	box := &sandbox{project: filepath.Join(dir, "p"), home: filepath.Join(dir, "home")}
	box.vars = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + box.home, "UNDO_HOME=" + filepath.Join(box.home, ".undo"),
		"LANG=C.UTF-8", "TERM=xterm", "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	if mode == "direct" {
		box.vars = append(box.vars, "UNDO_RESIDENT=0")
	}
	if err := os.MkdirAll(box.home, 0o755); err != nil {
		return nil, err
	}
	return box, os.MkdirAll(box.project, 0o755)
}

// testSandbox is newSandbox for a test written in Go.
func testSandbox(t *testing.T, mode string) *sandbox {
	box, err := newSandbox(t.TempDir(), mode)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(box.stopResidents)
	return box
}

func (b *sandbox) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = b.project, b.vars
	return cmd
}

// sh runs lines of shell that must all succeed, and returns their output.
func (b *sandbox) sh(t *testing.T, script string) string {
	t.Helper()
	out, err := b.command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (b *sandbox) stopResidents() {
	stores, _ := workspace.Home{Dir: filepath.Join(b.home, ".undo")}.List()
	for _, store := range stores {
		stop := b.command("undo", "-C", store.Root, "watch", "--stop")
		stop.Dir = b.home
		_ = stop.Run() // a resident also exits when its store is removed
	}
}

// need skips a test that lacks its program, except in CI, which installs them.
func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("%s is not installed", program)
	}
}
