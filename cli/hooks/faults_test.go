//go:build unix

package hooks_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/undo-engine/undo/cli/e2e/sandbox"
	"github.com/undo-engine/undo/cli/hooks"
	"github.com/undo-engine/undo/turnlog/workspace"
)

func (r rig) expectOff(answer reply, cause string) {
	r.t.Helper()
	if !strings.HasPrefix(answer.SystemMessage, "undo: protection is off: ") || !strings.Contains(answer.SystemMessage, cause) {
		r.t.Errorf("want to be told of %q, got %+v", cause, answer)
	}
}

func (r rig) workspace() workspace.Workspace {
	return workspace.Workspace{Home: workspace.Home{Dir: r.Path("~/.undo")}, Root: r.Project}
}

func (r rig) lockStore() *flock.Flock {
	lock := flock.New(r.workspace().RunFile("lock"))
	if err := errors.Join(os.MkdirAll(filepath.Dir(lock.Path()), 0o700), lock.Lock()); err != nil {
		r.t.Fatal(err)
	}
	return lock
}

func (r rig) expectNoStore() {
	r.t.Helper()
	if r.workspace().HasStore() {
		r.t.Error("a store was made")
	}
}

func TestBadInputIsReportedAndBlocksNothing(t *testing.T) {
	r := rig{sandbox.New(t, nil), t}
	for _, agent := range []string{"claude", "opencode"} {
		for payload, cause := range map[string]string{
			"":                          "not a " + agent + " event",
			"\x00\xff\x1b[2J":           "not a " + agent + " event",
			`{"hook_event_name": 1}`:    "not a " + agent + " event",
			strings.Repeat("[", 100000): "not a " + agent + " event",
			"null":                      "no hook_event_name",
		} {
			r.expectOff(r.hook(strings.NewReader(payload), agent), cause)
		}
	}
	r.expectOff(r.hook(strings.NewReader(`{"hook_event_name": "Stop"}`), "codex"), "names no session")
	r.expectOff(r.hook(bytes.NewReader(make([]byte, 100<<20)), "claude"), "over the limit")
	r.expectOff(r.hook(nil, "vim"), `"vim" is not an agent`)
	r.expectOff(r.hook(nil), "")
	r.expectOff(r.hook(nil, "claude", "--typo"), "--typo")
	r.Env["UNDO_HOME"] = "relative"
	r.expectOff(r.send("claude-UserPromptSubmit"), "UNDO_HOME")
	r.expectNoStore()
}

func TestInputThatNeverEnds(t *testing.T) {
	t.Parallel()
	r := rig{sandbox.New(t, nil), t}
	r.Env["UNDO_HOOK_WAIT"] = "1ms"
	stdin, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	defer stdin.Close()
	r.expectOff(r.hook(stdin, "claude"), "no complete event")
}

type panicking struct{}

func (panicking) Read([]byte) (int, error) { panic("boom") }

func TestAPanicBecomesAReply(t *testing.T) {
	t.Setenv("UNDO_HOOK_WAIT", "")
	var stdout strings.Builder
	hooks.Run(t.Context(), "claude", panicking{}, &stdout)
	if want := `{"systemMessage":"undo: protection is off: the hook crashed: boom"}` + "\n"; stdout.String() != want {
		t.Errorf("got %s", &stdout)
	}
}

func TestEventsThatNeedNoEngineMakeNoStore(t *testing.T) {
	r := rig{sandbox.New(t, nil), t}
	r.play("claude-PreToolUse-Bash", `"Bash"`, `"Read"`)
	r.play("claude-PreToolUse-Bash", `"PreToolUse"`, `"InventedLater"`)
	r.play("claude-SessionEnd")
	for event, want := range map[string]reply{"beforeSubmitPrompt": {Continue: true}, "preToolUse": {Permission: "allow"}, "stop": {}} {
		cursor := "\ufeff" + `{"cursor_version": "3.20", "hook_event_name": "` + event + `", "session_id": 7, "cwd": ""}`
		if got := r.hook(strings.NewReader(cursor), "claude"); got != want {
			t.Errorf("Cursor's %s got %+v", event, got)
		}
	}
	r.expectNoStore()
}

func TestABrokenStoreIsReportedAtEachPromptOnly(t *testing.T) {
	bothWays(t, sandbox.Files{"a.txt": "a"}, func(t *testing.T, r rig) {
		r.Undo("install", "claude")
		r.Undo("watch", "--stop")
		err := filepath.WalkDir(r.workspace().StoreDir(), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "MANIFEST" {
				err = os.WriteFile(path, make([]byte, 64), 0o600)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		r.expectOff(r.send("claude-UserPromptSubmit"), "fsck")
		r.play("claude-PreToolUse-Bash")
		r.expectOff(r.send("claude-UserPromptSubmit", "96640fb8", "next"), "fsck")
	})
}

// The store's lock stands in for a tree so large that the first snapshot
// outlasts the hook.
func TestSlowFirstPrompt(t *testing.T) {
	files := sandbox.Files{"a.txt": "a", "b.txt": "b"}
	bothWays(t, files, func(t *testing.T, r rig) {
		lock := r.lockStore()
		r.Env["UNDO_HOOK_WAIT"] = "300ms"
		r.expectOff(r.send("claude-UserPromptSubmit"), "goes on in the background")
		r.play("claude-PreToolUse-Write")
		r.Write(sandbox.Files{"a.txt": "unprotected"})
		if err := lock.Unlock(); err != nil {
			t.Fatal(err)
		}
		if result := r.Run(r.Command("undo", "revert")); result.Exit != 1 {
			t.Fatalf("restored from a snapshot that was never finished: %+v", result)
		}

		r.Env["UNDO_HOOK_WAIT"] = "25s"
		r.Undo("watch") // returns when the snapshot is done
		if told := r.send("claude-PreToolUse-Bash").SystemMessage; !strings.Contains(told, "protection is on again") {
			t.Fatalf("the person was told %q", told)
		}
		r.play("claude-PostToolUse-Write")
		r.Remove("b.txt")
		r.play("claude-PostToolUse-Bash")
		if turn := r.Turns()[0]; turn.Label != "make files" {
			t.Errorf("the late turn is %+v", turn)
		}
		r.Undo("revert")
		r.Expect(files, sandbox.Files{"a.txt": "unprotected"})
	})
}
