//go:build linux

package hostile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/turnlog"
)

// startWaiting starts a command and returns once that waits for the engine: for
// its lock, or on its socket.
func (b *box) startWaiting(done chan outcome, args []string) {
	connections := func() (inodes []string) {
		table, _ := os.ReadFile("/proc/net/unix")
		for line := range strings.Lines(string(table)) {
			if fields := strings.Fields(line); fields[len(fields)-1] == b.workspace().RunFile("sock") {
				inodes = append(inodes, fields[len(fields)-2])
			}
		}
		return inodes
	}
	before := connections()
	isNew := func(inode string) bool { return !slices.Contains(before, inode) }
	go func() { done <- b.try(args...) }()
	for began := time.Now(); len(done) == 0 && !slices.ContainsFunc(connections(), isNew); {
		if time.Since(began) > time.Minute {
			b.Errorf("%q was never seen to wait", args)
			return
		}
		waiting := flock.New(b.workspace().RunFile("waiting"))
		free, _ := waiting.TryLock()
		if _ = waiting.Close(); !free {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

const crowdSize = 32

// crowd is many commands at once, among editors that keep saving.
type crowd struct {
	*box
	// keep is how many turns a collection keeps.
	keep string
	over chan struct{}

	mu sync.Mutex
	// taken are the saves that undo replaced or deleted, and so must have stored.
	taken   []string
	numbers map[int]bool
	written int
}

func TestCrowdLosesNoSave(t *testing.T) {
	eachMode(t, func(b *box) {
		c := runCrowd(b, "1000000")
		b.undo("gc", "--max", c.keep)
		b.stopResident()
		// A save that came within a swap is kept beside its file.
		kept := b.sh("find . -name '.undo-*.kept' -exec cat {} +")
		lock, err := turnlog.Open(b.Context(), b.workspace(), turnlog.Options{})
		b.check(err)
		defer lock.Close()
		store, err := cas.Open(b.workspace().StoreDir(), cas.Options{})
		b.check(err)
		defer store.Close()
		for _, save := range c.taken {
			if _, err := store.Get(cas.Sum([]byte(save))); err != nil && !strings.Contains(kept, save) {
				b.Errorf("the save %.40q was destroyed unsaved: %v", save, err)
			}
		}
		b.Logf("%d files were restored, over %d saves", c.written, len(c.taken))
		if len(c.taken) == 0 {
			b.Error("no restore ever met a save")
		}
	})
}

func TestCrowdWithCollections(t *testing.T) { eachMode(t, func(b *box) { runCrowd(b, "3") }) }

func runCrowd(b *box, keep string) *crowd {
	c := &crowd{box: b, keep: keep, over: make(chan struct{}), numbers: make(map[int]bool)}
	b.write(files{".git/HEAD": "ref: refs/heads/main\n", "swapped/f": "0", "swapped/sub/f": "0", "log": "", "../home/.undo/config.toml": "max_turns = 1000000"})
	for i := range editors {
		b.write(files{editorFile(i): save(i, 0)})
	}
	git := b.walk(b.path(".git"))
	b.snapshot()
	b.undo("tag", "start")

	var commands, writers sync.WaitGroup
	for i := range editors {
		writers.Go(func() { c.edit(i) })
	}
	writers.Go(c.swapDirectory)
	for i := range crowdSize {
		commands.Go(func() {
			random := rand.New(rand.NewPCG(*seed, uint64(i)))
			for n := 0; n < size(4, 60) && !b.Failed(); n++ {
				c.command(c.choose(random, fmt.Sprint("s", i%8)))
			}
		})
	}
	commands.Wait()
	close(c.over)
	writers.Wait()

	b.undo("fsck")
	b.same(".git", b.walk(b.path(".git")), git)
	if temps := b.sh("find . -name '.undo-*.tmp'"); temps != "" {
		b.Errorf("left behind: %s", temps)
	}
	return c
}

func (c *crowd) choose(random *rand.Rand, session string) []string {
	file, call := editorFile(random.IntN(editors)), fmt.Sprint("c", random.IntN(2))
	commands := [][]string{
		{"snapshot"}, {"snapshot"}, {"run", "--", "sh", "-c", "echo line >> log"},
		{"begin", "--session", session}, {"begin", "--tools", "--session", session}, {"end", "--session", session},
		{"tool", "begin", "--session", session, "--call", call, "--path", file}, {"tool", "end", "--session", session, "--call", call},
		{"log", "--all"}, {"status"}, {"show"}, {"diff"}, {"diff", "turn~1", "turn"}, {"cat", "turn", file}, {"workspaces"},
		{"tag", "--force", "moving"}, {"checkout", "turn~1"}, {"checkout", "start"}, {"checkout", "start", "--", file},
		{"revert"}, {"revert", "--force", "--unsure"}, {"revert", "--dry-run"}, {"redo"},
		{"gc", "--max", c.keep}, {"fsck"}, {"forget", "secret"},
	}
	if c.resident {
		commands = append(commands, []string{"watch"}, []string{"watch"}, []string{"watch", "--stop"})
	}
	return commands[random.IntN(len(commands))]
}

func (c *crowd) command(args []string) {
	o := c.try(append([]string{"--json"}, args...)...)
	var result struct {
		Error *turnlog.Error
		Turn  *turnlog.Turn
		Files []struct{ Path, Action, Reason string }
	}
	if err := json.Unmarshal([]byte(o.stdout), &result); err != nil || o.code != 0 && o.code != 3 && result.Error == nil {
		c.Errorf("%q: %v: %+v", args, err, o)
		return
	}
	// Others may have moved the head, or dropped the turn that it asks for.
	if e := result.Error; e != nil && e.Code != turnlog.CodeUnknownRef && e.Code != turnlog.CodeNoHistory &&
		!strings.Contains(e.Message, "changed while it was being compared") {
		c.Errorf("%q: %+v", args, *e)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, file := range result.Files {
		if file.Action == string(turnlog.Failed) {
			c.Errorf("%q: %+v", args, file)
		} else if turnlog.Action(file.Action).Wrote() && result.Turn != nil {
			c.written++
		}
	}
	if makesTurn := []string{"snapshot", "checkout", "revert", "redo"}; result.Turn != nil && slices.Contains(makesTurn, args[0]) {
		if c.numbers[result.Turn.Number] {
			c.Errorf("%q: turn %d was handed out twice", args, result.Turn.Number)
		}
		c.numbers[result.Turn.Number] = true
	}
}

const editors = 4

func editorFile(editor int) string { return fmt.Sprintf("d%d/f%d", editor%2, editor) }

// save is one line, so that no merge can make a version of its own.
func save(editor, version int) string {
	return strings.Repeat(fmt.Sprintf("<%d.%d>", editor, version), 100)
}

// pause reports whether the crowd is still at work after a while.
func (c *crowd) pause(random *rand.Rand, upTo time.Duration) bool {
	select {
	case <-c.over:
		return false
	case <-time.After(time.Duration(random.Int64N(int64(upTo)))):
		return true
	}
}

// edit saves by an exchange, which shows it what it has replaced.
func (c *crowd) edit(editor int) {
	random := rand.New(rand.NewPCG(*seed, uint64(1000+editor)))
	file, spare := c.path(editorFile(editor)), filepath.Join(c.top, fmt.Sprint("spare", editor))
	for version := 1; c.pause(random, 5*time.Millisecond<<(2*editor)); version++ {
		err := os.WriteFile(spare, []byte(save(editor, version)), 0o644)
		replaced := []byte(nil)
		if err = errors.Join(err, exchange(spare, file)); err == nil {
			replaced, err = os.ReadFile(spare)
			err = errors.Join(err, os.Remove(spare))
		} else if errors.Is(err, os.ErrNotExist) {
			err = os.Rename(spare, file)
		}
		if first, _, _ := strings.Cut(string(replaced), ">"); err != nil || replaced != nil && string(replaced) != strings.Repeat(first+">", 100) {
			c.Errorf("editor %d found %q: %v", editor, replaced, err)
			return
		}
		if last := save(editor, version-1); string(replaced) != last {
			c.mu.Lock()
			c.taken = append(c.taken, last)
			c.mu.Unlock()
		}
	}
}

// swapDirectory rewrites files in place, and now and then has a link to the
// folder next door stand in for their directory.
func (c *crowd) swapDirectory() {
	random := rand.New(rand.NewPCG(*seed, 2000))
	dir, link := c.path("swapped"), filepath.Join(c.top, "link")
	err := os.Symlink(c.outside, link)
	for n := 0; err == nil && c.pause(random, 40*time.Millisecond); n++ {
		// A restore may have deleted either.
		_ = os.WriteFile(dir+"/f", fmt.Append(nil, n), 0o644)
		_ = os.WriteFile(dir+"/sub/f", fmt.Append(nil, n), 0o644)
		if c.pause(random, 40*time.Millisecond); exchange(dir, link) == nil {
			c.pause(random, 3*time.Millisecond)
			err = exchange(dir, link)
		}
	}
	if err != nil {
		c.Error(err)
	}
}

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
