package gitrepo_test

import (
	"testing"

	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
)

func (f fixture) wantHeadLikeGit() {
	f.Helper()
	if got, want := gitrepo.Head(f.root), f.git("rev-parse", "HEAD"); got != want {
		f.Errorf("Head is %q, want %q", got, want)
	}
}

func TestHead(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		f := newRepo(t, "--object-format="+hash)
		if got := gitrepo.Head(f.root); got != "" {
			t.Errorf("an unborn branch is at %q", got)
		}
		f.commit("a")
		for _, step := range [][]string{
			{"pack-refs", "--all"},
			{"commit", "--allow-empty", "--message=loose over packed"},
			{"symbolic-ref", "refs/heads/alias", "refs/heads/main"},
			{"symbolic-ref", "HEAD", "refs/heads/alias"},
			{"checkout", "--detach", "HEAD~"},
		} {
			f.git(step...)
			f.wantHeadLikeGit()
		}
		for _, text := range []string{"ref: HEAD\n", "ref: ../a\n", "nonsense\n", ""} {
			f.write(".git/HEAD", text)
			if got := gitrepo.Head(f.root); got != "" {
				t.Errorf("HEAD %q is at %q", text, got)
			}
		}
	}
}

func TestLinkedWorkTree(t *testing.T) {
	f := newRepo(t, "--object-format=sha256")
	f.commit("a")
	f.write(".git/info/exclude", "shared")
	f.git("worktree", "add", "../linked")
	linked := f.at("../linked")
	linked.commit("b")
	f.git("pack-refs", "--all")
	for _, tree := range []fixture{f, linked} {
		tree.wantExcludes("shared")
		tree.wantTrackedLikeGit()
		tree.wantHeadLikeGit()
		if got := gitrepo.MainRoot(tree.root); got != f.root {
			t.Errorf("MainRoot(%q) is %q", tree.root, got)
		}
	}
}

func TestSubmodule(t *testing.T) {
	f := newRepo(t)
	f.commit("a")
	f.git("-c", "protocol.file.allow=always", "submodule", "add", f.root, "sub")
	f.write(".git/modules/sub/info/exclude", "inner")
	f.wantTrackedLikeGit()
	sub := f.at("sub")
	sub.commit("b")
	sub.wantExcludes("inner")
	sub.wantTrackedLikeGit()
	sub.wantHeadLikeGit()
	if got := gitrepo.MainRoot(sub.root); got != sub.root {
		t.Errorf("a submodule's main work tree is %q", got)
	}
}

func TestUnusableDotGit(t *testing.T) {
	for _, file := range [][2]string{{"plain", ""}, {".git", "nonsense"}, {".git", "gitdir: gone\n"}, {".git/info/exclude", "stray"}} {
		f := newFixture(t)
		f.write("~/.config/git/ignore", "global")
		f.write(file[0], file[1])
		f.wantExcludes("global")
		if f.read().Tracks(file[0]) || gitrepo.Head(f.root) != "" {
			t.Errorf("%q passes for a repository", file)
		}
	}
}
