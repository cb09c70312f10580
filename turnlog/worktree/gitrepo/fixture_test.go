package gitrepo_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
)

// A fixture is a work tree, ~/work/repo, in a home of its own.
type fixture struct {
	testing.TB
	home, root string
	reader     *gitrepo.Reader
}

func newFixture(t testing.TB) fixture {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "") // so that it is put back afterwards
			if err := os.Unsetenv(name); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_SYSTEM", filepath.Join(home, "system"))
	f := fixture{TB: t, home: home, root: filepath.Join(home, "work", "repo"), reader: new(gitrepo.Reader)}
	f.check(os.MkdirAll(f.root, 0o755))
	return f
}

func newRepo(t testing.TB, initArgs ...string) fixture {
	t.Helper()
	f := newFixture(t)
	f.git(append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, initArgs...)...)
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// path resolves a name that starts with "~/" or is relative to the root.
func (f fixture) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(f.home, rest)
	}
	return filepath.Join(f.root, name)
}

// at returns the fixture for another work tree in the same home.
func (f fixture) at(name string) fixture {
	f.root = f.path(name)
	return f
}

func (f fixture) write(name, text string) {
	f.Helper()
	f.check(errors.Join(os.MkdirAll(filepath.Dir(f.path(name)), 0o755), os.WriteFile(f.path(name), []byte(text), 0o644)))
}

func (f fixture) git(args ...string) string {
	f.Helper()
	return f.gitWithInput("", args...)
}

func (f fixture) gitWithInput(stdin string, args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"}, args...)...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stderr = f.root, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("git %q: %v\n%s", args, err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (f fixture) commit(names ...string) {
	f.Helper()
	for _, name := range names {
		f.write(name, name)
	}
	f.git("add", "--all")
	f.git("commit", "--quiet", "--allow-empty", "--message=test")
}

// stage puts paths in the index without making the files.
func (f fixture) stage(mergeStage string, paths ...string) {
	f.Helper()
	prefix := "100644 " + f.git("hash-object", "-w", "--stdin") + " " + mergeStage + "\t"
	f.gitWithInput(prefix+strings.Join(paths, "\x00"+prefix)+"\x00", "update-index", "-z", "--index-info")
}

func (f fixture) read() *gitrepo.Repo {
	f.Helper()
	repo, err := f.reader.Read(f.root, f.home)
	f.check(err)
	return repo
}

func (f fixture) wantExcludes(want ...string) {
	f.Helper()
	var got []string
	for _, text := range f.read().Excludes {
		got = append(got, string(text))
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		f.Errorf("excludes are %q, want %q", got, want)
	}
}
