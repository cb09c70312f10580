//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"
)

// window is a real terminal of 80 by 24, on a tmux server of its own.
type window struct {
	t      *testing.T
	box    *sandbox
	socket string
}

// openWindow runs a shell command in a window, which stays after it.
func openWindow(t *testing.T, box *sandbox, command string) *window {
	need(t, "tmux")
	dir, err := os.MkdirTemp("/tmp", "tmux") //nolint:usetesting // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	w := &window{t, box, filepath.Join(dir, "s")}
	t.Cleanup(func() {
		w.tmux("kill-server")
		os.RemoveAll(dir)
	})
	w.tmux("-u", "-f", os.DevNull, "new-session", "-d", "-x", "80", "-y", "24",
		"sh", "-c", "trap : INT; "+command+`; echo "exit $?"; exec cat`)
	return w
}

func (w *window) tmux(args ...string) string {
	w.t.Helper()
	out, err := w.box.command("tmux", append([]string{"-S", w.socket}, args...)...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return string(out)
}

// press sends keys, waits until the screen matches want, and returns the screen.
func (w *window) press(want string, keys ...string) string {
	w.t.Helper()
	if len(keys) > 0 {
		w.tmux(append([]string{"send-keys", "--"}, keys...)...)
	}
	pattern := regexp.MustCompile("(?ms)" + want)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		screen := w.tmux("capture-pane", "-p", "-J")
		if pattern.MatchString(screen) {
			return screen
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("after %q, the screen does not match %s:\n%s", keys, want, screen)
		}
	}
}

func pickerHistory(t *testing.T, mode string) *sandbox {
	box := testSandbox(t, mode)
	box.sh(t, `
		echo old > a; echo old > b; echo old > c
		undo snapshot -m start
		undo begin --session s1 --agent claude -m 'fix the login bug'
		echo login > a; echo login > b
		undo end --session s1
		echo mine > notes
		undo run -m "$(printf '修复登录错误修复登录错误修复登录错误修复登录错误\033[2J')" -- sh -c 'seq -f 第%g行 100 > c'`)
	return box
}

func wantFiles(t *testing.T, box *sandbox, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(box.sh(t, "head -qn1 *")), " "); got != want {
		t.Errorf("the files begin %q, want %q", got, want)
	}
}

func TestRewindTakesBackTickedFiles(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		t.Parallel()
		box := pickerHistory(t, mode)
		w := openWindow(t, box, "undo rewind")
		w.press(`>3 修复.*your own edits \+1.*2 fix the login bug.*claude s1`)
		box.sh(t, "undo status") // the picker leaves the store free
		w.press(`1 of 3 match.*>2 fix the login bug.*-old.*\+login`, "/", "LOGIN")
		w.press(`> Take back this turn`, "Enter")
		w.press(`>\[x\] a.*\[x\] b`, "Enter")
		w.press(`>\[ \] a.*\[ \] b`, "a", "Enter") // with nothing ticked there is no way on
		w.press(`Would take back part of turn 2.*restore +b.*1 to restore.*y do it`, "Down", "Space", "Enter", "Enter")
		wantFiles(t, box, "login login 第1行 mine")
		w.press(`Took back part of turn 2.*exit 0`, "y")
		wantFiles(t, box, "login old 第1行 mine")
	})
}

func TestRewindGoesBackToBeforeATurn(t *testing.T) {
	t.Parallel()
	box := pickerHistory(t, "direct")
	w := openWindow(t, box, "undo rewind")
	w.press(`Pick a turn`)
	w.press(`\[x\] notes`, "Down", "Enter", "Down", "Enter")
	w.press(`your own edits: notes.*y do it`, "Enter")
	w.press(`Went back to before turn 2.*exit 0`, "y")
	wantFiles(t, box, "old old old")
}

func TestRewindShowsEditsBeforeATurnThatChangedNothing(t *testing.T) {
	t.Parallel()
	box := testSandbox(t, "direct")
	box.sh(t, "undo run -m first -- touch a; rm a; undo run -- true; undo run -m last -- touch b")
	openWindow(t, box, "undo rewind").press(`>3 last.*your own edits -1.*1 first`)
}

func TestRewindMarksFolders(t *testing.T) {
	t.Parallel()
	box := testSandbox(t, "direct")
	box.sh(t, "undo run -- mkdir empty")
	w := openWindow(t, box, "undo rewind")
	w.press(`Pick a turn`)
	w.press(`>\[x\] empty/`, "Enter", "Enter")
}

func TestRewindFitsTheWindow(t *testing.T) {
	t.Parallel()
	box := pickerHistory(t, "direct")
	w := openWindow(t, box, "undo rewind")
	for _, width := range []int{80, 131, 50} {
		w.tmux("resize-window", "-x", fmt.Sprint(width), "-y", "24")
		divider := width * 9 / 20
		screen := w.press(fmt.Sprintf(`\+第1行.*^ {%d}│ PgDn`, divider))
		for line := range strings.Lines(screen) {
			if left, _, found := strings.Cut(line, "│"); found && uniseg.StringWidth(left) != divider {
				t.Errorf("at %d columns the divider is out of line:\n%s", width, screen)
			}
		}
	}
	w.tmux("resize-window", "-x", "2", "-y", "2")
	w.tmux("resize-window", "-x", "80", "-y", "24")
	w.press(`\\x1b\[2J`)
	w.press(`\+第30行`, "PageDown")
	w.press(`pick the way back`, "Enter")
	w.press(`Pick a turn`, "Escape")
	w.press(`Nothing was changed.*exit 0`, "Escape")
}

func TestCtrlCAtAQuestionChangesNothing(t *testing.T) {
	for command, prompt := range map[string]string{"undo": `\[y/N\]`, "undo rewind": "Pick a turn"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			box := pickerHistory(t, "direct")
			w := openWindow(t, box, command)
			w.press(prompt)
			box.sh(t, "undo status") // the question leaves the store free
			w.press(`undo: interrupted *\nexit 130`, "C-c")
			wantFiles(t, box, "login login 第1行 mine")
		})
	}
}

func TestCtrlCDuringRunStillRecords(t *testing.T) {
	t.Parallel()
	w := openWindow(t, testSandbox(t, "direct"), `undo run -- sh -c 'touch a; echo started; exec sleep 60'`)
	w.press("started")
	w.press(`Recorded turn 1.*1 added.*exit 130`, "C-c")
}

func TestCompletionInRealShells(t *testing.T) {
	for shell, start := range map[string][2]string{
		"bash": {"bash --norc", "source <(undo completion bash)"},
		"zsh":  {"zsh -f", "autoload compinit; compinit -u -D; source <(undo completion zsh)"},
		// The folder keeps fish from starting to read every man page.
		"fish": {"mkdir -p ~/.local/share/fish/generated_completions; fish --no-config", "undo completion fish | source"},
	} {
		t.Run(shell, func(t *testing.T) {
			need(t, shell)
			t.Parallel()
			box := pickerHistory(t, "direct")
			box.sh(t, "undo tag greenest 2")
			w := openWindow(t, box, start[0])
			w.press(`ready 2`, start[1]+"; expr 1 + 1 | xargs echo ready", "Enter")
			for typed, completed := range map[string]string{
				"undo chec":               "undo checkout",
				"undo tool e":             "undo tool end",
				"undo revert --uns":       "undo revert --unsure",
				"undo show gre":           "undo show greenest",
				"undo diff turn~2 gr":     "undo diff turn~2 greenest",
				"undo log --session s":    "undo log --session s1",
				"undo checkout 1 -- note": "undo checkout 1 -- notes",
			} {
				w.press(regexp.QuoteMeta(completed)+" *$", "C-u", "C-l", typed, "Tab")
			}
		})
	}
}
