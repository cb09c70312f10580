//go:build linux

package hostile_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// revertWhile reverts the head, and runs a script when the step first comes.
func (b *box) revertWhile(step, script string) turnlog.RestoreResult {
	b.Helper()
	var once sync.Once
	meddled := outcome{code: -1, stderr: "the step never came"}
	service, closeAll := b.engine(func(name string) {
		if name == step {
			once.Do(func() { meddled = b.run("bash", "-ec", script) })
		}
	})
	result, err := service.Revert(b.Context(), turnlog.RevertRequest{})
	closeAll()
	if b.check(err); meddled.code != 0 {
		b.Fatalf("%s at %s: %s", script, step, meddled.stderr)
	}
	return result
}

func (b *box) noTemps(dir string) {
	b.Helper()
	for path := range b.walk(dir) {
		if strings.Contains(path, ".undo-") {
			b.Errorf("%q is left behind", path)
		}
	}
}

// The turns that a restore of f takes back, and the steps that it goes through.
var restoresOfF = map[string]struct {
	before, turn string
	steps        []string
}{
	"replace": {"printf old > f", "printf new > f", []string{"restore.intent", "restore.rename", "restore.file", "restore.swap"}},
	"delete":  {"true", "printf new > f", []string{"restore.intent", "restore.delete", "restore.unlink"}},
	"create":  {"printf old > f", "rm f", []string{"restore.intent", "restore.write", "restore.file"}},
	"chmod":   {"printf old > f", "chmod 600 f", []string{"restore.intent", "restore.modes"}},
}

func TestSaveDuringRestoreSurvives(t *testing.T) {
	saves := map[string]string{
		"in place":  "printf own > f", // the same size, in the same tick if need be
		"by rename": "printf own > ../new; mv ../new f",
	}
	eachMode(t, func(b *box) {
		for name, restore := range restoresOfF {
			for _, step := range restore.steps {
				for how, save := range saves {
					b.sh("rm -f f; " + restore.before + "; undo snapshot; " + restore.turn + "; undo snapshot")
					result := b.revertWhile(step, save)
					if !result.Incomplete || len(result.Files) != 1 || result.Files[0].Action != turnlog.Conflict {
						b.Errorf("%s, saved %s at %s: got %+v, want a conflict", name, how, step, result.Files)
					}
					b.holds(files{"f": "own"})
					b.noTemps(b.root)
				}
			}
		}
	})
}

// A file that an editor holds open is displaced and written at once.
func TestTwoSavesDuringOneSwapBothSurvive(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh("printf old > f; undo snapshot; printf new > f; undo snapshot")
		result := b.revertWhile("restore.displaced", "printf first > .undo-*.tmp; printf second > f")
		b.holds(files{"f": "first"})
		kept, _ := filepath.Glob(b.path(".undo-*.kept"))
		if len(kept) != 1 || !result.Incomplete {
			b.Fatalf("kept %q; %+v", kept, result.Files)
		}
		b.holds(files{filepath.Base(kept[0]): "second"})
		b.says(result.Files[0].Reason, filepath.Base(kept[0]))
	})
}

func TestLinkMadeDuringRestoreIsLeftAlone(t *testing.T) {
	eachMode(t, func(b *box) {
		for name, restore := range restoresOfF {
			for _, step := range restore.steps {
				for _, link := range []string{"ln -sf ../outside/f f", "rm -f f; ln ../outside/f f"} {
					b.sh("rm -f f; " + restore.before + "; undo snapshot; " + restore.turn + "; undo snapshot")
					if result := b.revertWhile(step, link); !result.Incomplete {
						b.Errorf("%s, %s at %s: got %+v", name, link, step, result.Files)
					}
					b.sh("test f -ef ../outside/f")
					b.noTemps(b.root)
				}
			}
		}
	})
}

// Enough files that they are written by the directory rather than one by one.
const manyFiles = 80

func TestDirectorySwappedDuringRestore(t *testing.T) {
	eachMode(t, func(b *box) {
		for _, count := range []int{1, manyFiles} {
			for _, step := range []string{"restore.intent", "restore.mkdir", "restore.write", "restore.rename", "restore.file", "restore.modes"} {
				b.sh(fmt.Sprintf(`rm -rf d ../moved; mkdir -p d/sub d/gone
					for f in d/{f,sub/f,gone/f} d/sub/{1..%d}; do echo old > $f; done; undo snapshot
					for f in d/f d/sub/*; do echo new > $f; done; rm -r d/gone; echo new > d/added; chmod 700 d/sub; undo snapshot`, count))
				result := b.revertWhile(step, "mv d ../moved; ln -s ../outside d; cp -a ../moved ../copy; find ../copy -name '.undo-*' -delete")
				if !result.Incomplete {
					b.Errorf("swapped at %s, yet all is reported as restored", step)
				}
				b.same("the folder that was moved out at "+step, b.walk(b.top+"/moved"), b.walk(b.top+"/copy"))
				b.sh("test -L d; rm -r ../copy")
			}
		}
	})
}

func TestDeletionsStopWhenTheirDirectoryMoves(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh("mkdir d; undo snapshot; touch d/{a,b,c}; undo snapshot")
		b.revertWhile("restore.unlink", "mv d ../moved")
		// The first was past its last look.
		b.same("the folder that was moved out", b.walk(b.top+"/moved"), state{"b": "-rw-r--r-- 0 e3b0c44298fc1c14", "c": "-rw-r--r-- 0 e3b0c44298fc1c14"})
	})
}

func TestFileAddedToADoomedDirectorySurvives(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh("undo snapshot; mkdir d; echo new > d/f; undo snapshot")
		b.revertWhile("restore.unlink", "printf own > d/own")
		b.holds(files{"d/own": "own"})
	})
}

// A bind mount stands in for a disk that takes some other name for .git.
func TestAnotherNameForGitIsNotWritten(t *testing.T) {
	needRoot(t)
	eachMode(t, func(b *box) {
		b.sh("mkdir -p .git/hooks alias/hooks; echo x > alias/hooks/pre-commit; undo snapshot; rm -r alias; undo snapshot")
		git := b.walk(b.path(".git"))
		defer func() { b.check(syscall.Unmount(b.path("alias"), 0)) }()
		if result := b.revertWhile("restore.mkdir", "mkdir alias; mount --bind .git alias"); !result.Incomplete {
			b.Errorf("got %+v", result.Files)
		}
		b.same(".git", b.walk(b.path(".git")), git)
	})
}

// dieCommand is "undo die SAVE-AT SCRIPT DIE-AT": a revert that runs a script at
// one step and is killed at another.
const dieCommand = "die"

func dieInRestore(args []string) int {
	home, _ := workspace.DefaultHome()
	ws, _ := home.At(".")
	var saved atomic.Bool
	engine, err := turnlog.Open(context.Background(), ws, turnlog.Options{Step: func(name string) {
		if name == args[0] && !saved.Swap(true) {
			process, _ := os.StartProcess("/bin/bash", []string{"bash", "-ec", args[1]}, new(os.ProcAttr))
			_, _ = process.Wait()
		}
		if name == args[2] {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}})
	if err == nil {
		_, err = engine.Revert(context.Background(), turnlog.RevertRequest{})
	}
	fmt.Println("it did not die:", err)
	return 1
}

// recoverFrom kills a revert, and returns what the next command says.
func (b *box) recoverFrom(saveAt, script, dieAt string) string {
	b.Helper()
	b.stopResident()
	b.exits(-1, dieCommand, saveAt, script, dieAt)
	if b.resident {
		return b.undo("watch")
	}
	return b.undo("status")
}

func TestDisplacedSaveSurvivesACrash(t *testing.T) {
	eachMode(t, func(b *box) {
		b.sh("undo snapshot; printf new > f; undo snapshot")
		b.recoverFrom("restore.unlink", "printf own > f", "restore.displaced")
		b.holds(files{"f": "own"})
		b.noTemps(b.root)

		b.sh("printf old > f; undo snapshot; printf new > f; undo snapshot")
		said := b.recoverFrom("restore.swap", "printf own > f", "restore.displaced")
		kept, _ := filepath.Glob(b.path(".undo-*"))
		if len(kept) != 1 {
			b.Fatalf("kept %q", kept)
		}
		b.holds(files{filepath.Base(kept[0]): "own"})
		b.says(said, filepath.Base(kept[0]))
	})
}

func TestCrashLeavesNoLitterAndNoOpenDirectory(t *testing.T) {
	eachMode(t, func(b *box) {
		b.unprivileged()
		b.sh("mkdir d; printf old > d/f; printf own > d/.undo-3-1.tmp; chmod 555 d; undo snapshot; printf new > d/f; undo snapshot")
		before := b.state()
		b.recoverFrom("restore.rename", "for f in d/.undo-3-??*.tmp; do printf o > $f; done", "restore.rename")
		b.same("after the crash", b.state(), before)
	})
}

// Each command starts while the other stands at a step. A collection must not
// drop a blob that a snapshot has found to be there, or that a restore needs.
func TestCollectionAgainstOtherWork(t *testing.T) {
	type race struct {
		step   string
		inside func(turnlog.Service) error
		rival  []string
	}
	ctx := context.Background()
	gc := func(s turnlog.Service) error { _, err := s.GC(ctx, turnlog.GCRequest{Max: 1}); return err }
	snapshot := func(s turnlog.Service) error { _, err := s.Snapshot(ctx, turnlog.SnapshotRequest{}); return err }
	checkout := func(s turnlog.Service) error {
		_, err := s.Checkout(ctx, turnlog.CheckoutRequest{Ref: "kept"})
		return err
	}
	races := []race{{"txn.commit", snapshot, []string{"gc", "--max", "1"}}}
	for _, step := range []string{"restore.intent", "restore.rename", "restore.outcome"} {
		races = append(races, race{step, checkout, []string{"gc", "--max", "1"}})
	}
	for _, step := range []string{"gc.collect", "rewrite.switch", "switch.remove"} {
		races = append(races, race{step, gc, []string{"snapshot"}}, race{step, gc, []string{"checkout", "kept"}})
	}
	eachMode(t, func(b *box) {
		b.sh("printf kept > f; undo snapshot --tag kept")
		for i, r := range races {
			// Only a turn that the collection drops holds the live content.
			live := fmt.Sprint("live ", i)
			b.sh(fmt.Sprintf("printf '%s' > f; undo snapshot; printf other > f; undo snapshot; printf '%[1]s' > f", live))
			var once sync.Once
			rival := make(chan outcome, 1)
			service, closeAll := b.engine(func(name string) {
				if name == r.step {
					once.Do(func() { b.startWaiting(rival, r.rival) })
				}
			})
			b.check(r.inside(service))
			once.Do(func() { b.Fatalf("%s never came", r.step) })
			if !b.resident {
				closeAll()
			}
			if o := <-rival; o.code != 0 {
				b.Fatalf("%q at %s: %+v", r.rival, r.step, o)
			}
			if b.resident {
				closeAll()
			}
			if restored := slices.Contains(r.rival, "checkout") || strings.HasPrefix(r.step, "restore"); restored {
				b.holds(files{"f": "kept"})
				b.undo("redo")
			} else {
				b.sh("rm f; undo checkout turn")
			}
			b.holds(files{"f": live})
			b.undo("fsck")
		}
	})
}
