//go:build linux

package hostile_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
)

const nobody = 65534

// box is one test's workspace, with a home for its store and a folder next door
// that must never change.
type box struct {
	*testing.T
	top, root, home, outside string
	resident                 bool
	env                      []string
	// user runs the commands, if it is not the test's own.
	user *syscall.Credential
}

// eachMode runs a test with and without the resident process, which starts with
// the first [box.snapshot].
func eachMode(t *testing.T, test func(*box)) {
	t.Parallel()
	for _, mode := range []string{"direct", "resident"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			b := newBox(t, mode == "resident")
			outside := b.walk(b.outside)
			test(b)
			b.same("the folder next door", b.walk(b.outside), outside)
		})
	}
}

func newBox(t *testing.T, withResident bool) *box {
	top, err := os.MkdirTemp(scratch, "") //nolint:usetesting // see scratch
	b := &box{T: t, top: top, root: top + "/p", home: top + "/home", outside: top + "/outside", resident: withResident}
	b.check(err)
	b.check(os.Chmod(top, 0o755), os.Mkdir(b.root, 0o755), os.Mkdir(b.home, 0o755))
	b.write(files{"../outside/f": "outside", "../outside/sub/f": "outside"})
	b.env = []string{"PATH=" + scratch + ":" + os.Getenv("PATH"), "HOME=" + b.home, "LANG=C.UTF-8", "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
	if !withResident {
		b.env = append(b.env, "UNDO_RESIDENT=0")
	}
	t.Cleanup(func() {
		b.stopResident()
		_ = exec.Command("chmod", "-R", "u+rwx", top).Run() // or only root could remove it
		b.check(os.RemoveAll(top))
	})
	return b
}

func (b *box) check(errs ...error) {
	b.Helper()
	if err := errors.Join(errs...); err != nil {
		b.Fatal(err)
	}
}

// unprivileged hands the box to a user whom permissions bind.
func (b *box) unprivileged() {
	if os.Getuid() != 0 {
		return
	}
	b.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	b.check(filepath.WalkDir(b.top, func(path string, _ fs.DirEntry, err error) error {
		return cmp.Or(err, os.Lchown(path, nobody, nobody))
	}))
}

func (b *box) workspace() workspace.Workspace {
	return workspace.Workspace{Home: workspace.Home{Dir: b.home + "/.undo", User: b.home}, Root: b.root}
}

func (b *box) path(name string) string { return filepath.Join(b.root, name) }

// files are contents by path.
type files map[string]string

func (b *box) write(all files) {
	b.Helper()
	for name, content := range all {
		b.check(os.MkdirAll(filepath.Dir(b.path(name)), 0o755), os.WriteFile(b.path(name), []byte(content), 0o644))
	}
}

func (b *box) holds(all files) {
	b.Helper()
	for name, want := range all {
		if got, err := os.ReadFile(b.path(name)); err != nil || string(got) != want {
			b.Errorf("%q holds %.80q (%v), want %.80q", name, got, err, want)
		}
	}
}

// outcome is how a process ended.
type outcome struct {
	code           int
	stdout, stderr string
}

func (b *box) run(program string, args ...string) outcome {
	// Only a hang lasts this long.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = b.root, b.env, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: b.user}
	if err := cmd.Run(); cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (b *box) sh(script string) string {
	b.Helper()
	o := b.run("bash", "-ec", script)
	if o.code != 0 {
		b.Fatalf("%s\nexit %d: %s%s", script, o.code, o.stdout, o.stderr)
	}
	return strings.TrimSpace(o.stdout)
}

func (b *box) try(args ...string) outcome { return b.run(scratch+"/undo", args...) }

// exits runs undo and returns all that it printed.
func (b *box) exits(code int, args ...string) string {
	b.Helper()
	o := b.try(args...)
	if o.code != code {
		b.Fatalf("undo %.200q: exit %d, want %d\n%.3000s%.3000s", args, o.code, code, o.stdout, o.stderr)
	}
	return o.stdout + o.stderr
}

func (b *box) undo(args ...string) string {
	b.Helper()
	return b.exits(0, args...)
}

func (b *box) says(output string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			b.Errorf("no %q in:\n%.3000s", part, output)
		}
	}
}

func (b *box) snapshot() {
	b.Helper()
	if b.resident {
		b.undo("watch")
	}
	b.undo("snapshot")
}

func (b *box) stopResident() {
	_, err := resident.Stop(context.Background(), b.workspace())
	b.check(err)
}

// engine runs the box's engine in this process until it is closed, and calls
// step before each of its steps. In resident mode it is reached over the socket,
// by commands too.
func (b *box) engine(step func(name string)) (service turnlog.Service, closeAll func()) {
	b.stopResident()
	options := turnlog.Options{Step: step}
	if !b.resident {
		engine, err := turnlog.Open(b.Context(), b.workspace(), options)
		b.check(err)
		return engine, func() { b.check(engine.Close()) }
	}
	served := make(chan error, 1)
	go func() { served <- resident.Serve(b.Context(), b.workspace(), options) }()
	for {
		service, err := resident.Connect(b.Context(), b.workspace(), resident.Options{Only: true})
		if !errors.Is(err, resident.ErrAbsent) {
			b.check(err)
			_, err = service.Warm(b.Context(), turnlog.WarmRequest{})
			b.check(err)
			return service, func() {
				b.check(service.Close())
				b.stopResident()
				b.check(<-served)
			}
		}
		select {
		case err := <-served:
			b.Fatalf("the resident has ended: %v", err)
		case <-time.After(time.Millisecond):
		}
	}
}

// mount mounts a disk on a new folder of the box until the test ends.
func (b *box) mount(dir string, args ...string) {
	b.Helper()
	if _, err := os.Lstat(dir); err != nil {
		b.check(os.MkdirAll(dir, 0o755))
	}
	if out, err := exec.Command("mount", append(args, dir)...).CombinedOutput(); err != nil {
		b.Fatalf("mount %q: %v: %s", args, err, out)
	}
	b.Cleanup(func() {
		b.stopResident()
		_ = syscall.Unmount(dir, syscall.MNT_DETACH) // the test may have done so
	})
}
