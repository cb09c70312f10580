package gitrepo_test

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
)

// wantTrackedLikeGit checks the exact set of tracked paths against git ls-files.
func (f fixture) wantTrackedLikeGit() {
	f.Helper()
	listing := f.git("ls-files", "-z", "--sparse", "--deduplicate")
	repo := f.read()
	if repo.TrackedSum() != xxhash.Sum64String(listing) {
		f.Errorf("the tracked set is not git's: %.200q", listing)
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		for p := path.Clean(name); p != "."; p = path.Dir(p) {
			if !repo.Tracks(p) || repo.Tracks(p+"~") {
				f.Fatalf("Tracks is wrong at %q", p)
			}
		}
	}
}

func numbered(n int) []string {
	paths := make([]string, n)
	for i := range paths {
		paths[i] = fmt.Sprintf("drivers/group%02d/unit%03d/file_%d.c", i/1000, i/20%50, i)
	}
	return paths
}

func TestIndexFormats(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		for _, version := range []string{"2", "3", "4"} {
			t.Run(hash+"/v"+version, func(t *testing.T) {
				f := newRepo(t, "--object-format="+hash)
				f.commit("a", "a.b/c", "a-b", "ab/c/d", "sp ace", "new\nline", "é")
				f.stage("0", append(numbered(3000), strings.Repeat("long/", 1000)+"name")...)
				f.stage("2", "conflict")
				f.stage("3", "conflict")
				if version != "2" {
					f.write("intended", "")
					f.git("add", "--intent-to-add", "intended") // needs extended flags
				}
				f.git("update-index", "--index-version", version)
				f.wantTrackedLikeGit()

				f.git("config", "splitIndex.maxPercentChange", "100")
				f.git("update-index", "--split-index")
				f.wantTrackedLikeGit()
				f.write("a", "replaced")
				f.git("add", "a")
				f.stage("0", "0first", "drivers/middle", "\xfflast")
				removed := slices.Concat(numbered(3000)[100:700], numbered(3000)[2900:2903], []string{"a-b"})
				f.git(append([]string{"update-index", "--force-remove"}, removed...)...)
				f.wantTrackedLikeGit()
			})
		}
	}
}

func TestSparseIndex(t *testing.T) {
	f := newRepo(t)
	f.commit("in/a", "out/b", "top")
	f.git("sparse-checkout", "set", "--cone", "--sparse-index", "in")
	f.wantTrackedLikeGit()
	if f.read().Tracks("out/b") {
		t.Error("the index is not sparse")
	}
}

func TestTracksWholeNamesInGitsCase(t *testing.T) {
	f := newRepo(t)
	f.stage("0", "Docs/README.md", "docs.txt", "dist/App.js")
	for _, fold := range []bool{false, true} {
		f.git("config", "core.ignoreCase", fmt.Sprint(fold))
		repo := f.read()
		for name, want := range map[string]bool{
			"Docs": true, "dist/App.js": true, "Doc": false, "dist/App": false, "docs.txt/x": false,
			"docs": fold, "DOCS/readme.MD": fold, "DIST/app.js": fold,
		} {
			if repo.Tracks(name) != want {
				t.Errorf("ignoreCase=%t: Tracks(%q) is not %t", fold, name, want)
			}
		}
	}
}

func TestTrackedSumFollowsPathsOnly(t *testing.T) {
	f := newRepo(t)
	f.commit("a", "b")
	before := f.read().TrackedSum()
	f.write("a", "edited")
	f.commit()
	f.git("update-index", "--index-version", "4")
	if f.read().TrackedSum() != before {
		t.Error("the sum changed with the contents or format")
	}
	f.git("mv", "b", "c")
	if repo := f.read(); repo.TrackedSum() == before || repo.Tracks("b") || !repo.Tracks("c") {
		t.Error("a rename went unseen")
	}
}

func TestIndexRewrittenUnderTheSameStat(t *testing.T) {
	f := newRepo(t)
	f.commit("a")
	f.git("mv", "a", "b")
	old, err := os.ReadFile(f.path(".git/index"))
	f.check(err)
	f.git("mv", "b", "c")
	info, err := os.Stat(f.path(".git/index"))
	f.check(err)
	f.read()

	f.write(".git/index", string(old))
	f.check(os.Chtimes(f.path(".git/index"), info.ModTime(), info.ModTime()))
	if !f.read().Tracks("b") {
		t.Error("the cached index outlived its file")
	}
}

func TestDamagedIndexTracksNothing(t *testing.T) {
	f := newRepo(t)
	f.stage("0", "a", "b")
	data, err := os.ReadFile(f.path(".git/index"))
	f.check(err)
	good := string(data)
	body, checksum := good[:len(good)-20], good[len(good)-20:]
	for name, text := range map[string]string{
		"empty":              "",
		"cut short":          good[:len(good)-30],
		"wrong signature":    "X" + good[1:],
		"version 5":          good[:7] + "\x05" + good[8:],
		"huge count":         good[:8] + "\xff" + good[9:],
		"required extension": body + "what\x00\x00\x00\x00" + checksum,
		"no shared index":    body + "link\x00\x00\x00\x14" + checksum + checksum,
	} {
		f.write(".git/index", text)
		if repo := f.read(); repo.Tracks("a") || repo.TrackedSum() != 0 {
			t.Errorf("%s: paths are tracked", name)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	f := newRepo(b)
	f.stage("0", numbered(80_000)...)
	b.Run("cached", func(b *testing.B) {
		for b.Loop() {
			f.read()
		}
	})
	b.Run("parsing 80000 entries", func(b *testing.B) {
		for b.Loop() {
			f.reader = new(gitrepo.Reader)
			f.read()
		}
	})
}
