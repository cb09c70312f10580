//go:build linux

package hostile_test

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/undo-engine/undo/objects"
)

func TestAnyBytesInNames(t *testing.T) {
	names := []string{
		"...", ". ", ".git ", ".gitx", "git~1", "-rf", "--help", "a\\b", "C:", "*", "CON", "$(touch x)", "\r\n",
		"\u00e9", "e\u0301", "Note", "note", "\u202e", "\xc3\x28", "\xed\xa0\x80", ".undo-3-1.tmp", strings.Repeat("\xff", 255),
	}
	for c := 1; c < 256; c++ {
		if c != '.' && c != '/' {
			names = append(names, string([]byte{byte(c)}))
		}
	}
	eachMode(t, func(b *box) {
		for _, name := range names {
			b.write(files{"files/" + name: name})
		}
		for _, name := range names[:24] {
			b.write(files{"dirs/" + name + "/" + name: name})
		}
		b.roundTrip(func() {
			b.check(os.RemoveAll(b.path("dirs")))
			for _, name := range names {
				b.write(files{"files/" + name: "wrecked"})
			}
		})
		for _, name := range names[:24] {
			if got := b.undo("cat", "1", "--", "files/"+name); got != name {
				b.Errorf("cat of %q gives %q", name, got)
			}
		}
	})
}

// descend makes directories down to a depth, and returns the last.
func (b *box) descend(name string, depth int) *os.Root {
	dir, err := os.OpenRoot(b.root)
	b.check(err)
	for range depth {
		b.check(dir.MkdirAll(name, 0o755))
		next, err := dir.OpenRoot(name)
		b.check(err, dir.Close())
		dir = next
	}
	b.Cleanup(func() { _ = dir.Close() })
	return dir
}

func TestPathsPastPathMax(t *testing.T) {
	eachMode(t, func(b *box) {
		name := strings.Repeat("n", 250)
		bottom := b.descend(name, 40)
		b.check(bottom.WriteFile("f", []byte("deep"), 0o644), b.descend(name, 20).WriteFile("f", []byte("half way"), 0o644))
		b.roundTrip(func() {
			b.check(b.descend(name, 30).RemoveAll(name), b.descend(name, 20).WriteFile("f", []byte("wrecked"), 0o600))
		})
	})
}

func TestWhatIsTooDeepIsLeftAlone(t *testing.T) {
	eachMode(t, func(b *box) {
		deepest, beyond := b.descend("d", objects.MaxDepth), b.descend("d", objects.MaxDepth+1)
		b.check(deepest.WriteFile("f", []byte("old"), 0o644))
		b.snapshot()
		b.check(beyond.WriteFile("f", []byte("not covered"), 0o644))
		want := b.state()
		b.check(deepest.WriteFile("f", []byte("new"), 0o644))
		b.says(b.undo("checkout", "1"), "too deep")
		b.same("after checkout", b.state(), want)
		b.undo("fsck")
	})
}

func TestHugeDirectory(t *testing.T) {
	eachMode(t, func(b *box) {
		count := size(2_000, 100_000)
		for i := range count {
			b.write(files{fmt.Sprint("d/", i): fmt.Sprint(i)})
		}
		b.roundTrip(func() {
			for i := 0; i < count; i += 3 {
				b.check(os.Remove(b.path(fmt.Sprint("d/", i))))
				b.write(files{fmt.Sprint("d/", i+1): "wrecked", fmt.Sprint("d/new", i): ""})
			}
		})
	})
}

func TestManyDirectoriesWithFewDescriptors(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh("ulimit -n 400; mkdir {1..600}; for d in *; do echo old > $d/f; done; undo snapshot")
		want := b.state()
		if b.resident {
			b.sh("ulimit -n 400; undo watch")
		}
		b.sh("ulimit -n 400; for d in *; do echo new > $d/f; done; undo checkout 1")
		b.same("after checkout", b.state(), want)
	})
}

func TestSparseFiles(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh(fmt.Sprintf(`truncate -s %dM holes ends-in-data; echo end >> ends-in-data
			echo middle | dd of=holes bs=1 seek=1000000 conv=notrunc; echo start | dd of=holes conv=notrunc`, size(16, 500)))
		b.roundTrip(func() { b.sh("rm holes; echo wrecked > ends-in-data") })
		for _, name := range []string{"holes", "ends-in-data"} {
			var stat syscall.Stat_t
			if b.check(syscall.Stat(b.path(name), &stat)); stat.Blocks*512 > 1<<20 {
				b.Errorf("%s has come back with %d bytes on the disk", name, stat.Blocks*512)
			}
		}
		b.sh("truncate -s 1T vast")
		b.says(b.undo("checkout", "1"), "vast", "too big")
		b.sh("test -f vast")
	})
}

func TestSpecialFilesAreNeverOpenedOrRemoved(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		// A read of any of these would never end.
		b.sh("echo old | tee f was-file; mkdir d; mkfifo pipe .gitignore d/.undoignore; mknod zero c 1 5")
		b.snapshot()
		b.sh("echo new > f; rm was-file; mkfifo was-file; mkdir made; mknod made/zero c 1 5")
		listener, err := net.Listen("unix", b.path("s"))
		b.check(err)
		defer listener.Close()
		b.undo("tool", "begin", "--session", "s", "--call", "c", "--path", "pipe", "--path", "zero")
		b.undo("tool", "end", "--session", "s", "--call", "c")
		want := b.state()
		b.says(b.exits(3, "checkout", "1"), "was-file", "special file")
		b.holds(files{"f": "old\n"})
		got := b.state()
		got["f"] = want["f"]
		b.same("after checkout", got, want)
	})
}

func TestSymlinksLeadNowhere(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh(`ln -s self self; ln -s a b; ln -s b a; ln -s . here; ln -s .. up; ln -s ../outside out; ln -s missing dangling
			mkdir -p d/sub; echo old | tee f d/f d/sub/f; ln -s ../../outside/f d/.gitignore`)
		b.roundTrip(func() { b.sh("echo new | tee f d/f") })
		b.undo("tool", "begin", "--session", "s", "--call", "c", "--path", "self", "--path", "a/x", "--path", "here/here/f")
		b.sh("rm -r d f; ln -s ../outside d; ln -s ../outside/f f")
		want := b.state()
		b.exits(3, "checkout", "1", "--force")
		b.same("after checkout", b.state(), want)
	})
}

func TestUnreadableDirectories(t *testing.T) {
	eachMode(t, func(b *box) {
		b.unprivileged()
		b.sh("mkdir shut unlisted unentered was-shut; echo old | tee f {shut,unlisted,unentered,was-shut}/f; chmod 000 was-shut")
		b.snapshot()
		b.sh(`chmod 755 was-shut; mkdir made; echo new | tee f {shut,unlisted,unentered,was-shut,made}/f
			chmod 000 shut made; chmod 300 unlisted; chmod 600 unentered`)
		b.snapshot()
		for _, way := range [][]string{{"revert", "--force"}, {"checkout", "1"}} {
			b.says(b.try(way...).stdout, "unreadable")
			b.holds(files{"f": "old\n", "was-shut/f": "new\n"})
		}
		// Once they can be read, the same command finishes the job.
		b.sh("chmod 755 shut unlisted made")
		b.holds(files{"shut/f": "new\n", "unlisted/f": "new\n", "made/f": "new\n"})
		b.undo("checkout", "1")
		b.holds(files{"shut/f": "old\n", "unlisted/f": "old\n", "unentered/f": "old\n", "was-shut/f": "new\n"})
	})
}

func TestReadOnlyTrees(t *testing.T) {
	eachMode(t, func(b *box) {
		b.unprivileged()
		b.sh("mkdir -p a/b/c gone/sub; echo old | tee f a/b/c/f gone/sub/f; chmod -R a-w .")
		b.roundTrip(func() {
			b.sh("chmod -R u+w .; rm -r gone; mkdir -p new/sub; echo new | tee f a/b/c/{f,g} new/sub/f; chmod -R a-w .; chmod 500 a/b")
		})
		if mode := b.sh("stat -c %a ."); mode != "555" {
			b.Errorf("the root is left with mode %s", mode)
		}
	})
}

func TestEveryModeBitReturns(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh("mkdir shared sticky; echo old | tee {uid,gid}{,-gone,-mode}; chmod 4755 uid*; chmod 2750 gid*; chmod 2775 shared; chmod 1777 sticky")
		b.roundTrip(func() { b.sh("echo new | tee uid gid; rm -r *-gone shared sticky; chmod 644 *-mode") })
	})
}

func TestOwnersStay(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.sh(`mkdir -p theirs/sub public; chmod 1777 public; echo old | tee f theirs/sub/f public/{gone,edited}
			chown -R 1000:2000 f theirs public/*; chmod 4755 public/*`)
		b.snapshot()
		b.sh("echo new | tee f public/edited; rm -r theirs/sub public/gone")
		b.undo("checkout", "1")
		b.undo("checkout", "1")
		// The owner of a deleted file is not known, so it must not run as root.
		want := "1000:2000 644\n1000:2000 755\n1000:2000 644\n1000:2000 4755\n0:0 755"
		if got := b.sh("stat -c '%u:%g %a' f theirs/sub theirs/sub/f public/edited public/gone"); got != want {
			b.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestAnotherUsersProgramIsNotMadeOurs(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.unprivileged()
		b.user.Groups = []uint32{2000}
		plant := func(content string) {
			b.write(files{"f": content})
			b.check(os.Chown(b.path("f"), 1000, 2000), syscall.Chmod(b.path("f"), 0o4750))
			b.snapshot()
		}
		plant("old")
		plant("new")
		b.undo("revert")
		b.holds(files{"f": "old"})
		if got, want := b.sh("stat -c '%u:%g %a' f"), fmt.Sprint(nobody, ":2000 750"); got != want {
			b.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestOutsidePaths(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh("mkdir -m 700 ../conf; echo old > ../conf/f; mkdir ../conf/.git; echo old > ../conf/.git/config")
		b.snapshot()
		b.sh(`undo begin --tools --session s
			undo tool begin --session s --call c --path ../conf/f --path ../conf/.git/config --path ~/.undo/config.toml
			echo new | tee ../conf/f ../conf/.git/config; echo 'debug = true' > ~/.undo/config.toml
			undo tool end --session s --call c; undo end --session s`)
		b.exits(3, "revert", "2", "--force")
		b.undo("checkout", "1")
		b.holds(files{"../conf/f": "new\n"})

		b.sh("mv ../conf ../away; ln -s outside ../conf")
		b.exits(3, "revert", "2", "--outside", "--force")
		b.sh("rm ../conf; mv ../away ../conf")
		b.undo("revert", "2", "--outside")
		b.holds(files{"../conf/f": "old\n", "../conf/.git/config": "new\n", "../home/.undo/config.toml": "debug = true\n"})
	})
}

func TestNoTextSteersTheTerminal(t *testing.T) {
	const evil = "\x1b[2J\x1b]0;x\a\r\b\u009b\u202e\x9b"
	raw := regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202e}]`)
	eachMode(t, func(b *box) {
		b.root += evil
		b.check(os.Mkdir(b.root, 0o755))
		b.env = append(b.env, "NO_COLOR=1")
		printed := make(map[string]string)
		run := func(args ...string) {
			o := b.try(args...)
			printed[fmt.Sprintf("%d %q", len(printed), args)] = o.stdout + o.stderr
		}
		b.write(files{evil: "old\n", evil + ".d/" + evil: "old\n", evil + ".d/.undoignore": "\x00"})
		b.check(os.Symlink(evil, b.path("link")), syscall.Mkfifo(b.path(evil+".pipe"), 0o644))
		if b.resident {
			run("watch")
		}
		run("snapshot", "-m", evil)
		run("begin", "--session", evil, "--key", evil, "--tools", "-m", evil)
		run("tool", "begin", "--session", evil, "--call", evil, "--path", evil, "--path", "link", "--path", "../"+evil)
		b.write(files{evil: "new\n", "../" + evil: "new\n"})
		b.check(os.Remove(b.path("link")))
		run("tool", "end", "--session", evil, "--call", evil)
		b.write(files{evil: "clash\n"})
		for _, args := range [][]string{
			{}, {"status"}, {"log", "--all", "--files"}, {"show"}, {"diff", "--stat", "1"}, {"workspaces"}, {"revert", "key:" + evil},
			{"checkout", "1"}, {"redo"}, {"begin", "--session", evil}, {"tag", evil}, {"show", "key:x" + evil}, {"cat", "1", "link"},
			{"run", "--", evil}, {"-C", evil, "log"}, {"forget", evil + "x"}, {"fsck"},
		} {
			run(args...)
			run(append([]string{"--json"}, args...)...)
		}
		escaped := 0
		for command, output := range printed {
			if escaped += strings.Count(output, "[2J"); raw.MatchString(output) || !utf8.ValidString(output) {
				b.Errorf("%s printed %q", command, output)
			}
		}
		if escaped < len(printed) {
			b.Errorf("the text was printed only %d times", escaped)
		}
	})
}
