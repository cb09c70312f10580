//go:build unix

package gitrepo_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
)

func TestFIFOsDoNotBlock(t *testing.T) {
	for name, fails := range map[string]bool{
		".git": false, ".git/HEAD": false, ".git/index": false, ".git/packed-refs": false,
		".git/config": true, ".git/info/exclude": true, "~/.gitconfig": true,
	} {
		f := newRepo(t)
		f.write(".git/info/exclude", "")
		f.check(errors.Join(os.RemoveAll(f.path(name)), syscall.Mkfifo(f.path(name), 0o644)))
		if _, err := f.reader.Read(f.root, f.home); (err != nil) != fails || gitrepo.Head(f.root) != "" {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOversizedIgnoreFileIsRefused(t *testing.T) {
	f := newRepo(t)
	f.write(".git/info/exclude", "")
	f.check(os.Truncate(f.path(".git/info/exclude"), 1<<30))
	if _, err := f.reader.Read(f.root, f.home); err == nil || !strings.Contains(err.Error(), "exclude: file is too large") {
		t.Errorf("got %v", err)
	}
}

func TestUnreadableFiles(t *testing.T) {
	for name, want := range map[string]error{
		".git": fs.ErrPermission, ".git/config": fs.ErrPermission, ".git/info": fs.ErrPermission,
		".git/info/exclude": fs.ErrPermission, "~/.config/git/ignore": fs.ErrPermission,
		".git/index": nil, "~/.config": nil,
	} {
		t.Run(filepath.Base(name), func(t *testing.T) {
			f := newRepo(t)
			f.commit("a")
			f.write(".git/info/exclude", "x")
			f.write("~/.config/git/ignore", "y")
			f.check(errors.Join(os.Chmod(filepath.Dir(f.home), 0o755), os.Chmod(f.path(name), 0)))
			t.Cleanup(func() { f.check(os.Chmod(f.path(name), 0o755)) })
			if os.Geteuid() == 0 {
				const nobody = 65534
				f.check(syscall.Seteuid(nobody))
				t.Cleanup(func() { f.check(syscall.Seteuid(0)) })
			}
			if _, err := f.reader.Read(f.root, f.home); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		})
	}
}
