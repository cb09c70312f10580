//go:build linux

package hostile_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestMountPointsAreWalkedAndStay(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.mount(b.path("m"), "-t", "tmpfs", "-o", "size=4m", "none")
		b.write(files{"f": "old", "m/f": "old", "m/sub/f": "old"})
		b.roundTrip(func() { b.sh("mv m/sub .; mv f m/g; echo new > m/f") })

		b.mount(b.path("later"), "-t", "tmpfs", "-o", "size=4m", "none")
		b.write(files{"later/f": "on another disk"})
		b.says(b.exits(3, "checkout", "1"), "later", "busy")
		b.undo("redo")
		b.holds(files{"later/f": "on another disk"})
	})
}

// Neither raises an event in the directory that is watched.
func TestMountAndUnmountAreSeen(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.write(files{"a/m/f": "beneath", "../other/f": "on top"})
		b.snapshot()
		b.undo("snapshot")
		b.mount(b.path("a/m"), "--bind", b.top+"/other")
		b.says(b.sh("undo snapshot; undo cat turn a/m/f"), "on top")
		b.check(syscall.Unmount(b.path("a/m"), syscall.MNT_DETACH))
		b.says(b.sh("undo snapshot; undo cat turn a/m/f"), "beneath")
	})
}

func TestOneDirectoryMountedTwice(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.write(files{"a/f": "old"})
		b.mount(b.path("b"), "--bind", b.path("a"))
		b.snapshot()
		for _, content := range []string{"second", "third"} {
			b.write(files{"a/f": content})
			b.says(b.sh("undo snapshot; undo cat turn a/f; undo cat turn b/f"), content+content)
		}
		b.try("checkout", "1")
		b.holds(files{"a/f": "old", "b/f": "old"})
		b.noTemps(b.root)
	})
}

func TestWhatAMountPinsFailsAlone(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.write(files{"f": "old", "bound": "", "../source": "old"})
		b.mount(b.path("bound"), "--bind", b.top+"/source")
		b.mount(b.path("frozen"), "-t", "tmpfs", "-o", "size=4m", "none")
		b.write(files{"frozen/f": "old"})
		b.snapshot()
		b.write(files{"f": "new", "bound": "new", "frozen/f": "new", "frozen/added": "new"})
		b.sh("mount -o remount,ro frozen")
		b.says(b.exits(3, "checkout", "1"), "read-only file system", "busy")
		b.holds(files{"f": "old", "bound": "new", "frozen/f": "new", "frozen/added": "new"})
		b.noTemps(b.root)
	})
}

// foldCase moves the workspace to an exFAT disk, which keeps a name's letter case
// but ignores it, and has no links, modes or exchange of names. It needs the
// packages exfatprogs and exfat-fuse.
func (b *box) foldCase() {
	image := b.top + "/image"
	b.sh("truncate -s 16M ../image; mkfs.exfat ../image")
	b.mount(b.top+"/disk", "-t", "exfat-fuse", "-o", "loop", image)
	b.root = b.top + "/disk/Project"
	b.write(files{"Note.md": "old"})
	b.holds(files{"NOTE.MD": "old"})
}

func (b *box) lists(dir string, want ...string) {
	b.Helper()
	entries, err := os.ReadDir(b.path(dir))
	b.check(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		b.Errorf("%q holds %q, want %q", dir, got, want)
	}
}

func TestLetterCase(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.foldCase()
		b.write(files{"Dir/f": "old", "Edited": "old", "Kind": "old"})
		b.roundTrip(func() {
			b.sh("for n in Note.md Dir Edited; do mv $n x; mv x ${n,}; done; printf new > edited; rm Kind; mkdir kind; printf new > kind/f")
		})
		b.lists(".", "Dir", "Edited", "Kind", "Note.md")
		b.holds(files{"Note.md": "old"})
	})
}

func TestAnotherSpellingIsNeverOverwritten(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.foldCase()
		b.write(files{"Dir/f": "old"})
		b.snapshot()
		b.sh("rm -r Note.md Dir; undo snapshot; printf own > note.md; mkdir dir; printf own > dir/g")
		b.says(b.exits(3, "revert", "--force"), "spelled differently")
		b.lists(".", "dir", "note.md")
		b.holds(files{"note.md": "own", "dir/f": "old", "dir/g": "own"})
	})
}

func TestTwoSpellingsFromAnotherDisk(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.write(files{"Note.md": "upper", "note.md": "lower", ".GIT/config": "never recorded"})
		b.undo("snapshot")
		from := b.root
		b.foldCase()
		b.sh("rm Note.md; mkdir .git; undo workspaces attach " + from)
		b.snapshot()
		b.exits(3, "checkout", "1")
		b.lists(".git")
		if got := b.sh("cat *"); got != "upper" && got != "lower" {
			b.Errorf("the files hold %q", got)
		}
	})
}

func TestOneFolderHasOneHistoryHoweverItIsSpelled(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.foldCase()
		b.snapshot()
		b.sh(`cd ../PROJECT; undo begin --tools --session s; undo tool begin --session s --call c --path note.MD
			printf new > note.MD; undo tool end --session s --call c; undo end --session s; cd ../project; undo revert`)
		b.holds(files{"Note.md": "old"})
		if stores := b.sh("ls ~/.undo/stores"); strings.Contains(stores, "\n") {
			b.Errorf("stores: %s", stores)
		}
	})
}
