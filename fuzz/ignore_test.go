package fuzz_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
	"github.com/undo-engine/undo/turnlog/worktree/ignore"
)

// FuzzIgnorePatterns checks that the lookup tables never change a verdict: a
// file must act as its lines do one by one, and a line as its bare glob does.
func FuzzIgnorePatterns(f *testing.F) {
	f.Add("*.o\n!keep.o\nbuild/\n", "src/keep.o", false, false)
	f.Add("a/**/[[:upper:]b-d]?\\*\r\n/A/*.tar.GZ  \n", "a/x.tar.gz", true, true)
	f.Fuzz(func(t *testing.T, text, path string, isDir, foldCase bool) {
		if strings.Contains("/"+path+"/", "//") || strings.Contains(text, "\uFEFF") {
			t.Skip("not a clean path, or a mark that only the first line may have")
		}
		slash := strings.LastIndex(path, "/")
		dir, name := path[:max(slash, 0)], path[slash+1:]

		var empty, byLine *ignore.Stack
		for line := range strings.SplitSeq(text, "\n") {
			byLine = byLine.Push("", []byte(line), foldCase)

			glob := "**/" + line + "x"
			if strings.ContainsAny(line, "\x00") {
				continue
			}
			got := empty.Push("", []byte(glob), foldCase).Match(dir, name+"x", isDir) == ignore.Ignored
			if want := ignore.MatchPath(glob, path+"x", foldCase); got != want {
				t.Fatalf("%q: as a pattern %t, as a glob %t", glob, got, want)
			}
		}
		got := empty.Push("", []byte(text), foldCase).Match(dir, name, isDir)
		if want := byLine.Match(dir, name, isDir); got != want {
			t.Fatalf("verdict %d for the file, %d line by line", got, want)
		}
	})
}

// FuzzGitIndex checks that any bytes in .git/index give a consistent set of
// tracked paths, never an error or a panic.
func FuzzGitIndex(f *testing.F) {
	root := f.TempDir()
	index := filepath.Join(root, ".git", "index")
	const entry = "100644,e69de29bb2d1d6434b8b29ae775ad8c2e48c5391,"
	for _, command := range []string{
		"init --object-format=sha1",
		"update-index --add --cacheinfo " + entry + "dir/a --cacheinfo " + entry + "dir/b",
		"update-index --skip-worktree dir/a",
		"update-index --index-version 4",
		"update-index --split-index",
		"-c splitIndex.maxPercentChange=100 update-index --force-remove dir/b",
	} {
		git := exec.Command("git", strings.Fields(command)...)
		git.Dir, git.Env = root, []string{"GIT_CONFIG_NOSYSTEM=1"}
		if out, err := git.CombinedOutput(); err != nil {
			f.Fatalf("git %s: %v\n%s", command, err, out)
		}
		if seed, err := os.ReadFile(index); err == nil {
			f.Add(seed)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		writeAfresh(t, index, data)
		repo, err := new(gitrepo.Reader).Read(root, "")
		if err != nil {
			t.Fatal(err)
		}
		if repo.Tracks("dir/a") && !repo.Tracks("dir") || repo.Tracks("dir") && repo.TrackedSum() == 0 {
			t.Fatal("a tracked path is missing from its directory or from the sum")
		}
	})
}
