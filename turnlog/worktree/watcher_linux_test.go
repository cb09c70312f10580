package worktree_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/undo-engine/undo/turnlog/worktree"
)

// counter is a meter that counts the directories walked.
type counter struct {
	noMeter
	reports chan int
}

func (c counter) Add(done int) { c.reports <- done }

func TestWatchedScanVisitsOnlyWhatChanged(t *testing.T) {
	r := newRig(t).watched()
	for i := range 50 {
		r.write(fmt.Sprintf("dir%d/sub/file", i), "old")
	}
	r.scan()
	r.write("dir7/sub/file", "new")

	meter := counter{reports: make(chan int, 1000)}
	snapshot, err := r.Scan(t.Context(), worktree.ScanOptions{Policy: r.policy, Sink: r.sink, Meter: meter})
	check(t, err)
	if len(meter.reports) != 4 {
		t.Errorf("%d steps were taken, want three directories and one file", len(meter.reports))
	}
	if snapshot.ID() != r.fresh().scan().ID() {
		t.Error("the change was missed")
	}
	r.agrees("after a scan that was not accepted")
}

func TestStatAllFindsWhatRaisedNoEvent(t *testing.T) {
	for only, finds := range map[string]bool{"": true, "dir": true, "dir/file": true, "other": false} {
		r, link := newRig(t).watched(), filepath.Join(t.TempDir(), "link")
		r.write("dir/file", "old")
		settle()
		before := r.scan().ID()
		check(t, os.Link(r.path("dir/file"), link))
		check(t, os.WriteFile(link, []byte("new"), 0o644))
		check(t, os.Remove(link))

		options := r.options()
		options.StatAll, options.StatOnly = true, strings.Fields(only)
		after, err := r.Scan(t.Context(), options)
		if check(t, err); (after.ID() != before) != finds {
			t.Errorf("a stat of %q found the change: %v", only, !finds)
		}
	}
}

func TestQueueOverflow(t *testing.T) {
	r := newRig(t).watched()
	r.write("noise/a", "")
	r.write("noise/b", "")
	r.write("quiet/file", "old")
	r.scan()
	limit, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	check(t, err)
	events, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	check(t, err)
	for i := range events + 1 {
		check(t, os.Chmod(r.path("noise/"+"ab"[i%2:i%2+1]), 0o644))
	}
	r.write("quiet/file", "new")
	r.write("fresh/file", "new")
	r.agrees("after an overflow")
	r.write("fresh/file", "newer")
	r.agrees("in a directory made during the overflow")
}

// The limit is lowered in a user namespace of the test's own.
func TestWatchLimit(t *testing.T) {
	if os.Getenv("IN_NAMESPACE") == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestWatchLimit$")
		child.Env = append(os.Environ(), "IN_NAMESPACE=1")
		child.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		if out, err := child.CombinedOutput(); err != nil && os.Geteuid() != 0 && os.Getenv("CI") == "" {
			t.Skipf("this user may not make a namespace: %v", err)
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	check(t, os.WriteFile("/proc/sys/user/max_inotify_watches", []byte("5"), 0))
	r := newRig(t).watched()
	for round := range 2 {
		for i := range 20 {
			r.write(fmt.Sprintf("dir%d/file", i), fmt.Sprint(round))
		}
		r.agrees("past the limit")
	}
	if _, polling := r.Watching(); !strings.Contains(polling, "max_user_watches") {
		t.Errorf("polling because %q", polling)
	}
}

func TestWriteThroughAMemoryMap(t *testing.T) {
	r := newRig(t).watched()
	r.write("db", "0000")
	file, err := os.OpenFile(r.path("db"), os.O_RDWR, 0)
	check(t, err)
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 4, syscall.PROT_WRITE, syscall.MAP_SHARED)
	check(t, err)
	mapped[0] = '1'
	settle()
	r.scan()
	mapped[1] = '2' // the page is dirty already, so no stamp moves
	check(t, syscall.Munmap(mapped))
	check(t, file.Close())
	r.agrees("once the map is closed")
}

func TestRootReplaced(t *testing.T) {
	r := newRig(t).watched()
	r.write("dir/a", "old")
	r.scan()
	check(t, os.Rename(r.root, t.TempDir()+"/away"))
	if snapshot := r.scan(); !snapshot.Missing || !snapshot.Empty() {
		t.Errorf("a missing root gives %+v", snapshot)
	}
	r.write("dir/a", "new")
	r.agrees("in a new root")
	r.write("dir/a", "newer")
	r.agrees("after an edit in the new root")
}
