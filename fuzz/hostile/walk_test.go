//go:build linux

package hostile_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// state describes every entry beneath a folder, by path. It is found with the
// standard library alone, so it shares no fault with undo's scan.
type state map[string]string

func (b *box) state() state { return b.walk(b.root) }

func (b *box) walk(dir string) state {
	b.Helper()
	root, err := os.OpenRoot(dir)
	b.check(err)
	found := make(state)
	b.walkInto(found, root, "")
	return found
}

func (b *box) walkInto(found state, dir *os.Root, prefix string) {
	defer dir.Close()
	listing, err := dir.Open(".")
	b.check(err)
	names, err := listing.Readdirnames(-1)
	b.check(err, listing.Close())
	for _, name := range names {
		info, err := dir.Lstat(name)
		b.check(err)
		description := info.Mode().String()
		switch info.Mode().Type() {
		case fs.ModeDir:
			child, err := dir.OpenRoot(name)
			b.check(err)
			b.walkInto(found, child, prefix+name+"/")
		case fs.ModeSymlink:
			target, err := dir.Readlink(name)
			b.check(err)
			description += " " + target
		case 0:
			file, err := dir.Open(name)
			b.check(err)
			hash := sha256.New()
			_, err = io.CopyN(hash, file, min(info.Size(), 1<<30))
			b.check(err, file.Close())
			description += fmt.Sprintf(" %d %.8x", info.Size(), hash.Sum(nil))
		}
		found[prefix+name] = description
	}
}

func (b *box) same(what string, got, want state) {
	b.Helper()
	all := maps.Clone(got)
	maps.Copy(all, want)
	differing := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return got[path] == want[path] })
	for _, path := range differing[:min(len(differing), 10)] {
		b.Errorf("%s: %.200q is %q, want %q", what, path, got[path], want[path])
	}
	if len(differing) > 0 {
		b.FailNow()
	}
}

// roundTrip records the workspace, wrecks it, and goes back and forth by each way.
func (b *box) roundTrip(wreck func()) {
	b.Helper()
	before := b.state()
	b.snapshot()
	wreck()
	after := b.state()
	if maps.Equal(before, after) {
		b.Fatal("nothing was wrecked")
	}
	b.snapshot()
	b.undo("revert")
	b.same("after revert", b.state(), before)
	b.undo("redo")
	b.same("after redo", b.state(), after)
	b.undo("checkout", "1")
	b.same("after checkout", b.state(), before)
	b.undo("fsck")
}
