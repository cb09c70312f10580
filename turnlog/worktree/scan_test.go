package worktree_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree"
)

// settle waits until the stamps of files just written can be trusted.
func settle() { time.Sleep(50 * time.Millisecond) }

// meddle makes one random change, or fails harmlessly.
func meddle(r *rig, random *rand.Rand, outside string) string {
	names := []string{"a", "b", "c", "x.log", ".env"}
	pick := func() string {
		path := r.root
		for range 1 + random.IntN(3) {
			path = filepath.Join(path, names[random.IntN(len(names))])
		}
		return path
	}
	path, other := pick(), pick()
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	action := random.IntN(14)
	switch action {
	case 0, 1, 2, 3: // in place, with the same size and mtime
		old, statErr := os.Stat(path)
		_ = os.WriteFile(path, fmt.Appendf(nil, "%04d", random.IntN(10000)), 0o644)
		if statErr == nil {
			_ = os.Chtimes(path, time.Time{}, old.ModTime())
		}
	case 4:
		_ = os.RemoveAll(path)
	case 5, 6:
		_ = os.Rename(path, other)
	case 7:
		_ = os.Chmod(path, os.FileMode(0o700+random.IntN(0o100)))
	case 8:
		_ = os.Symlink("nowhere", path)
	case 9:
		_ = os.Link(other, path)
	case 10:
		patterns := []string{"", "*.log", "a/", "b\n!b/c", "/c", "!a"}
		name := []string{".gitignore", ".undoignore"}[random.IntN(2)]
		_ = os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(patterns[random.IntN(len(patterns))]), 0o644)
	case 11:
		_ = os.MkdirAll(filepath.Join(path, ".git"), 0o755)
	case 12:
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			_ = os.RemoveAll(outside)
			_ = os.Rename(path, outside)
		}
	case 13:
		_ = os.WriteFile(filepath.Join(outside, "added"), []byte(path), 0o644)
		_ = os.Rename(outside, path)
	}
	return fmt.Sprint(action, " ", path, " ", other)
}

func TestCachesNeverChangeTheTree(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			watching := newRig(t).watched()
			cache, outside := filepath.Join(t.TempDir(), "cache"), filepath.Join(t.TempDir(), "moved")
			var done []string
			for step := range 80 {
				for range 1 + random.IntN(3) {
					done = append(done, meddle(watching, random, outside))
				}
				// Stamps vouch only once they have settled, and a sweep relies on them.
				if step%8 == 0 || seed%4 == 0 {
					settle()
				}
				watching.statAll = step%5 == 0
				watching.agrees("with a watcher, after " + strings.Join(done[max(len(done)-6, 0):], "; "))

				resumed := watching.fresh()
				resumed.Resume(worktree.ReadStatCache(cache), "epoch")
				resumed.agrees("from the stat cache")
				check(t, resumed.SaveStatCache(cache, "epoch"))
			}
		})
	}
}

func TestStatCacheSparesUnchangedFiles(t *testing.T) {
	r, cache := newRig(t), filepath.Join(t.TempDir(), "cache")
	for i := range 20 {
		r.write(fmt.Sprint("dir/", i), fmt.Sprint(i))
	}
	settle()
	r.scan()
	check(t, r.SaveStatCache(cache, "epoch"))

	putsFrom := func(epoch string) int {
		resumed := r.fresh()
		resumed.Resume(worktree.ReadStatCache(cache), epoch)
		r.sink.puts = 0
		resumed.scan()
		return r.sink.puts
	}
	if puts := putsFrom("epoch"); puts != 0 {
		t.Errorf("%d blobs were put though nothing changed", puts)
	}
	if puts := putsFrom("after a gc"); puts != 22 {
		t.Errorf("%d blobs were put, want all 22 once the store may have dropped some", puts)
	}
	saved, err := os.ReadFile(cache)
	check(t, err)
	saved[len(saved)/2] ^= 1
	check(t, os.WriteFile(cache, saved, 0o600))
	if puts := putsFrom("epoch"); puts != 22 {
		t.Errorf("%d blobs were put, want all 22 with a damaged cache", puts)
	}
}

func TestAnIgnoreFileThatChangesMidScanIsReadAgain(t *testing.T) {
	r := newRig(t)
	r.write("dir/!read first", strings.Repeat("x", 1<<20))
	r.write("dir/.gitignore", "")
	r.write("dir/secret", "")
	settle()
	r.sink.reading = func() {
		r.write("dir/.gitignore", "secret")
		settle()
	}
	r.scan()
	r.sink.reading = nil
	r.agrees("after the walk had gone by the old rules")
}

func TestFreshStampsAreNotTrusted(t *testing.T) {
	r := newRig(t)
	r.write("a", "1")
	// A stamp from the future stands for one in the clock's current tick.
	check(t, os.Chtimes(r.path("a"), time.Time{}, time.Now().Add(time.Hour)))
	r.scan()
	r.sink.puts = 0
	if r.scan(); r.sink.puts != 1 {
		t.Errorf("%d files were read again, want 1", r.sink.puts)
	}
}

func TestCoverageInRisingPrecedence(t *testing.T) {
	r := newRig(t)
	r.write(".gitignore", ".*\n*.log\n*.local\nbuild/\nout/\n!__pycache__/\n")
	r.write(".undoignore", "\ufeff  secret.txt  \r\n.envrc\r\n!out/keep.txt\r\nnamed.key\r\n")
	r.write("env/.gitignore", "*\n")
	r.write("huge.local", strings.Repeat("x", 1<<20+1))
	r.write("huge.bin", strings.Repeat("x", 4<<20+1))
	for _, name := range []string{
		"main.go", "node_modules/a.js", "__pycache__/a.pyc", "a.log", ".env", ".env.test", ".envrc", ".hidden", "site.local",
		"build/named.o", "build/other.o", "out/keep.txt", "out/drop.log", "secret.txt", "named.key", "env/bin", "sub/.gitignore", "gone/a",
	} {
		r.write(name, "")
	}
	r.policy.Named.Add("build/named.o")
	r.policy.Named.Add("named.key")
	r.policy.Excluded = map[string]objects.Reason{"gone": objects.Forgotten}

	want := []string{
		".env", ".env.test", ".gitignore", ".undoignore", "__pycache__/a.pyc", "build/named.o", "main.go", "out/keep.txt", "site.local", "sub/.gitignore",
	}
	if got := r.files(); !slices.Equal(got, want) {
		t.Errorf("covered:\n%q\nwant:\n%q", got, want)
	}
	r.policy.NamedOnly = true
	if got := r.files(); !slices.Equal(got, []string{"build/named.o"}) {
		t.Errorf("with named paths only, covered: %q", got)
	}
}

func TestCoverageAgreesWithGit(t *testing.T) {
	r := newRig(t).watched()
	t.Setenv("XDG_CONFIG_HOME", "")
	git := func(dir string, args ...string) []string {
		command := exec.Command("git", args...)
		command.Dir, command.Env = r.path(dir), []string{"HOME=" + r.policy.UserHome, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := command.Output()
		check(t, err)
		return strings.Fields(string(out))
	}
	agrees := func(when string) {
		t.Helper()
		got, want := r.files(), git("", "ls-files", "--cached", "--others", "--exclude-standard")
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("%s, covered:\n%q\ngit has:\n%q", when, got, want)
		}
	}
	git("", "init", "-q")
	r.write(".gitignore", "*.o\r\n/dist/\r\ndocs/**/draft*\r\n")
	r.write("src/.gitignore", "!keep.o\ngen/\n")
	for _, name := range []string{"a.o", "a.tmp", "a.swp", "src/keep.o", "src/b.o", "src/gen/x", "src/dist/y", "dist/z", "dist/deep/w", "docs/a/draft1", "docs/final"} {
		r.write(name, name)
	}
	agrees("at first")

	r.write(".git/info/exclude", "*.tmp\n")
	agrees("with info/exclude")
	check(t, os.MkdirAll(filepath.Join(r.policy.UserHome, ".config/git"), 0o755))
	check(t, os.WriteFile(filepath.Join(r.policy.UserHome, ".config/git/ignore"), []byte("*.swp\n"), 0o644))
	agrees("with a global file")
	git("", "add", "--force", "dist/deep/w", "a.o")
	agrees("with ignored files tracked")

	inner := r.fresh()
	inner.root, inner.Worktree = r.path("src"), worktree.New(r.path("src"))
	if got, want := inner.files(), []string{".gitignore", "dist/y", "keep.o"}; !slices.Equal(got, want) {
		t.Errorf("a workspace inside the repository covers %q, want %q", got, want)
	}
}

func TestFilesThatChangeOrVanishMidScan(t *testing.T) {
	r := newRig(t)
	large := strings.Repeat("x", 1<<20)
	r.write("1-growing", large)
	r.write("2-vanishing", "here")
	r.write("3-steady", "steady")
	r.sink.reading = func() {
		large += "more"
		r.write("1-growing", large)
		_ = os.Remove(r.path("2-vanishing"))
	}
	snapshot := r.scan()
	if node := snapshot.Lookup("1-growing"); node != objects.Mark(objects.Unsettled, false) {
		t.Errorf("a file that never holds still is %+v", node)
	}
	if len(snapshot.Warnings) != 1 || !strings.Contains(snapshot.Warnings[0], "1-growing") {
		t.Errorf("warnings: %q", snapshot.Warnings)
	}
	if snapshot.Lookup("2-vanishing").Kind != objects.Absent || snapshot.Lookup("3-steady").Kind != objects.File {
		t.Error("the other files are not as they are on disk")
	}

	r.sink.reading = func() { r.write("1-growing", large+"last"); r.sink.reading = nil }
	if node := r.scan().Lookup("1-growing"); string(r.sink.blobs[node.ID]) != large+"last" {
		t.Errorf("a file that changed once is %+v", node)
	}
}

func TestTooLargeIsRefusedBeforeAnyRead(t *testing.T) {
	r := newRig(t)
	r.write("small/a", "a")
	for i := range 30 {
		r.write(fmt.Sprint("data/", i), "x")
	}
	r.policy.MaxFiles = 20
	_, err := r.Scan(t.Context(), worktree.ScanOptions{Policy: r.policy, Sink: r.sink, Meter: noMeter{}})
	if large, ok := errors.AsType[*worktree.TooLargeError](err); !ok || !strings.Contains(large.Largest, `"data/" (30 files`) {
		t.Errorf("got %v", err)
	}
	if r.sink.puts != 0 {
		t.Errorf("%d files were read first", r.sink.puts)
	}
}
