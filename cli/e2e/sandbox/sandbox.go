// Package sandbox gives a test a project, a home directory and the undo
// command, with nothing inherited from the environment. Start at [Main] and [New].
package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/undo-engine/undo/cli"
	"github.com/undo-engine/undo/turnlog"
)

// Main runs a package's tests with the test binary standing in as undo.
func Main(m testscript.TestingM) {
	testscript.Main(m, map[string]func(){"undo": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// Files maps slash-separated paths to contents.
type Files map[string]string

// Sandbox is one person's machine.
type Sandbox struct {
	t testing.TB
	// Project is a git repository's root.
	Project, Home string
	// Env is the whole environment of every command. Undo is the only program
	// on its PATH unless a test adds more.
	Env map[string]string
}

// New returns a sandbox whose project holds the files.
func New(t testing.TB, files Files) *Sandbox {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	undo, err := exec.LookPath("undo")
	check(t, err)
	s := &Sandbox{t: t, Project: filepath.Join(base, "project"), Home: filepath.Join(base, "home")}
	s.Env = map[string]string{
		"HOME": s.Home, "USERPROFILE": s.Home, "TMPDIR": filepath.Join(base, "tmp"), "PATH": filepath.Dir(undo),
		"GORACE": "atexit_sleep_ms=0",
	}
	for _, dir := range []string{s.Home, s.Env["TMPDIR"], s.Path(".git/objects"), s.Path(".git/refs")} {
		check(t, os.MkdirAll(dir, 0o755))
	}
	s.Write(Files{".git/HEAD": "ref: refs/heads/main\n"})
	s.Write(files)
	t.Cleanup(func() { s.Run(s.Command("undo", "watch", "--stop")) })
	return s
}

// Path returns the absolute form of a path in the project, or under "~/".
func (s *Sandbox) Path(name string) string {
	if below, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(s.Home, below)
	}
	return filepath.Join(s.Project, name)
}

// Write makes or replaces files.
func (s *Sandbox) Write(files Files) {
	s.t.Helper()
	for name, content := range files {
		check(s.t, os.MkdirAll(filepath.Dir(s.Path(name)), 0o755))
		check(s.t, os.WriteFile(s.Path(name), []byte(content), 0o644))
	}
}

// Remove deletes a file or a folder.
func (s *Sandbox) Remove(name string) {
	s.t.Helper()
	check(s.t, os.RemoveAll(s.Path(name)))
}

// Files reads the project, less git's folder.
func (s *Sandbox) Files() Files {
	s.t.Helper()
	files := Files{}
	check(s.t, fs.WalkDir(os.DirFS(s.Project), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		content, err := os.ReadFile(s.Path(name))
		files[name] = string(content)
		return err
	}))
	return files
}

// Expect fails the test unless the project holds exactly the union of the sets,
// in which a later one wins.
func (s *Sandbox) Expect(sets ...Files) {
	s.t.Helper()
	want := Files{}
	for _, set := range sets {
		maps.Copy(want, set)
	}
	got := s.Files()
	for name, content := range want {
		if held, ok := got[name]; !ok {
			s.t.Errorf("%s is missing", name)
		} else if held != content {
			s.t.Errorf("%s holds %q, want %q", name, held, content)
		}
		delete(got, name)
	}
	for name := range got {
		s.t.Errorf("%s should not exist", name)
	}
	if s.t.Failed() {
		s.t.FailNow()
	}
}

// commandLimit only keeps a hung command from hanging the suite.
const commandLimit = 3 * time.Minute

// Command prepares a program to run in the project.
func (s *Sandbox) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), commandLimit)
	cmd := exec.CommandContext(ctx, program, args...)
	s.t.Cleanup(cancel)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Project, []string{"PWD=" + s.Project}, 10*time.Second
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// Run runs a command to its end.
func (s *Sandbox) Run(cmd *exec.Cmd) Result {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() <= 0 {
		s.t.Errorf("%s: %v\n%s%s", cmd, err, &stdout, &stderr)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Undo runs undo, which must succeed.
func (s *Sandbox) Undo(args ...string) Result {
	s.t.Helper()
	result := s.Run(s.Command("undo", args...))
	if result.Exit != 0 {
		s.t.Fatalf("undo %s: exit %d\n%s%s", strings.Join(args, " "), result.Exit, result.Stdout, result.Stderr)
	}
	return result
}

// JSON runs undo with --json and decodes its result.
func (s *Sandbox) JSON(result any, args ...string) {
	s.t.Helper()
	check(s.t, json.Unmarshal([]byte(s.Undo(append(args, "--json")...).Stdout), result))
}

// Turns lists every turn, newest first.
func (s *Sandbox) Turns() []turnlog.Turn {
	s.t.Helper()
	var log turnlog.LogResult
	s.JSON(&log, "log", "--all")
	return log.Turns
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
