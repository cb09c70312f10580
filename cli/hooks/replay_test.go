package hooks_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/undo-engine/undo/cli/e2e/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

type reply struct {
	SystemMessage      string
	HookSpecificOutput struct{ HookEventName, AdditionalContext string }
	Continue           bool
	Permission         string
}

// rig plays an agent's events to the undo command.
type rig struct {
	*sandbox.Sandbox
	t *testing.T
}

// bothWays runs a test with the resident process, and with a worker in its place.
func bothWays(t *testing.T, files sandbox.Files, test func(*testing.T, rig)) {
	t.Parallel()
	for name, setting := range map[string]string{"resident": "1", "worker": "0"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig{sandbox.New(t, files), t}
			r.Env["UNDO_RESIDENT"] = setting
			test(t, r)
		})
	}
}

// hook checks what holds for every input: exit 0, one JSON object, no stderr.
func (r rig) hook(stdin io.Reader, args ...string) (answer reply) {
	r.t.Helper()
	cmd := r.Command("undo", append([]string{"hook"}, args...)...)
	cmd.Stdin = stdin
	result := r.Run(cmd)
	if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil || result.Exit != 0 || result.Stderr != "" {
		r.t.Errorf("the hook would disturb the agent: %+v", result)
	}
	return answer
}

// send replays a captured payload in the session "s", with pairs of old and new text replaced.
func (r rig) send(name string, replacements ...string) reply {
	r.t.Helper()
	text := strings.NewReplacer(replacements...).Replace(captured(r.t, name))
	var payload map[string]any
	if err := json.Unmarshal([]byte(strings.ReplaceAll(text, "/workspace", r.Project)), &payload); err != nil {
		r.t.Error(err)
	}
	if payload["session_id"] != nil {
		payload["session_id"] = "s"
	}
	encoded, _ := json.Marshal(payload)
	return r.hook(strings.NewReader(string(encoded)), agentOf(name))
}

// play is send for events that must go through without a word.
func (r rig) play(name string, replacements ...string) {
	r.t.Helper()
	if answer := r.send(name, replacements...); answer != (reply{}) {
		r.t.Errorf("%s: %+v", name, answer)
	}
}

// expectTurn checks that there is just one turn.
func (r rig) expectTurn(changes int) {
	r.t.Helper()
	if turns := r.Turns(); len(turns) != 1 || turns[0].Counts.Total() != changes || turns[0].Unsure != 0 {
		r.t.Fatalf("want one turn with %d sure changes, got %+v", changes, turns)
	}
}

// script names one host's payloads for a turn, and the text that identifies the turn.
type script struct{ prompt, before, after, write, shell, stop, key string }

func scripts() []script {
	return []script{
		{"claude-UserPromptSubmit", "claude-PreToolUse-", "claude-PostToolUse-", "Write", "Bash", "claude-Stop", "96640fb8"},
		{"codex-UserPromptSubmit", "codex-PreToolUse-", "codex-PostToolUse-", "apply_patch", "Bash", "codex-Stop", "8c69"},
		{"gemini-BeforeAgent", "gemini-BeforeTool-", "gemini-AfterTool-", "write_file", "run_shell_command", "gemini-AfterAgent", "09.273Z"},
		{
			"opencode-chat.message", "opencode-tool.execute.before-", "opencode-tool.execute.after-", "write", "bash",
			"opencode-session.idle", "msg_2d66",
		},
	}
}

func TestATurnIsRecordedAndItsRollbackIsToldOnce(t *testing.T) {
	// Only the tool's naming of a.txt gets it covered.
	files := sandbox.Files{".gitignore": "a.txt\n", "a.txt": "old", "sub/keep.txt": "keep"}
	for _, s := range scripts() {
		t.Run(agentOf(s.prompt), func(t *testing.T) {
			bothWays(t, files, func(t *testing.T, r rig) {
				r.play(s.prompt)
				r.play(s.before + s.write)
				r.Write(sandbox.Files{"a.txt": "one\n"})
				r.play(s.after + s.write)
				for _, made := range []string{"b.txt", "c.txt"} { // the same command twice
					again := []string{"toolu_3", made, "call_", made}
					if made == "b.txt" {
						again = nil
					}
					r.play(s.before+s.shell, again...)
					r.Write(sandbox.Files{made: "hi\n"})
					r.play(s.after+s.shell, again...)
				}
				r.play(s.stop)
				r.Write(sandbox.Files{"mine.txt": "by hand"})

				r.expectTurn(3)
				if turn := r.Turns()[0]; turn.Open || turn.Agent != agentOf(s.prompt) || !strings.Contains(turn.Label, "make files") {
					t.Errorf("the turn is %+v", turn)
				}
				r.Undo("revert")
				r.Expect(files, sandbox.Files{"mine.txt": "by hand"})

				note := r.send(s.prompt, s.key, "second").HookSpecificOutput
				if !strings.Contains(note.AdditionalContext, "b.txt") || !strings.HasSuffix(s.prompt, "-"+note.HookEventName) {
					t.Errorf("the note is %+v", note)
				}
				r.play(s.prompt, s.key, "third")
			})
		})
	}
}

func TestDuplicateHooksRacingFromTheStart(t *testing.T) {
	for _, s := range scripts() {
		t.Run(agentOf(s.prompt), func(t *testing.T) {
			bothWays(t, nil, func(_ *testing.T, r rig) {
				race := func(name string) {
					var all sync.WaitGroup
					for range 3 {
						all.Go(func() { r.play(name) })
					}
					all.Wait()
				}
				race(s.prompt)
				race(s.before + s.shell)
				r.Write(sandbox.Files{"b.txt": "hi\n"})
				race(s.after + s.shell)
				race(s.stop)
				r.expectTurn(1)
			})
		})
	}
}

func TestAPromptTypedMidTurnJoinsTheTurn(t *testing.T) {
	bothWays(t, nil, func(_ *testing.T, r rig) {
		r.play("claude-UserPromptSubmit")
		r.play("claude-PreToolUse-Bash")
		r.play("claude-UserPromptSubmit", "make files", "and hurry")
		r.Write(sandbox.Files{"b.txt": "hi\n"})
		r.play("claude-PostToolUseFailure-Bash", "toolu_4_0", "toolu_3_0")
		r.play("claude-Stop")
		r.expectTurn(1)
	})
}

func TestWhatIsWrittenAfterEscIsUnsure(t *testing.T) {
	bothWays(t, nil, func(t *testing.T, r rig) {
		r.play("codex-UserPromptSubmit")
		r.play("codex-PreToolUse-Bash")
		r.play("codex-Interrupt")
		r.Write(sandbox.Files{"late.txt": "the command's, or the person's"})
		r.play("codex-UserPromptSubmit", "8c69", "next")
		if turns := r.Turns(); len(turns) != 2 || turns[1].Open || turns[1].Unsure != 1 {
			t.Fatalf("got %+v", turns)
		}
		r.Undo("revert", "1", "--unsure")
		r.Expect()
	})
}

func TestABackgroundSubagentWritesIntoTheTurnThatStartedIt(t *testing.T) {
	bothWays(t, nil, func(_ *testing.T, r rig) {
		r.play("claude-UserPromptSubmit")
		r.play("claude-PreToolUse-Agent")
		r.play("claude-PreToolUse-Bash-subagent")
		r.Write(sandbox.Files{"before-stop.txt": ""})
		r.play("claude-Stop-background")
		r.Write(sandbox.Files{"after-stop.txt": ""})
		r.play("claude-PostToolUse-Bash", "toolu_3_0", "toolu_2_0")
		r.play("claude-SubagentStop")
		r.play("claude-UserPromptSubmit-task-notification")
		r.play("claude-Stop")
		r.expectTurn(2)
	})
}

func TestASubagentsPromptBeginsNoTurn(t *testing.T) {
	t.Run("codex", func(t *testing.T) {
		bothWays(t, nil, func(_ *testing.T, r rig) {
			r.play("codex-UserPromptSubmit")
			r.play("codex-UserPromptSubmit-subagent")
			r.play("codex-PreToolUse-Bash-subagent")
			r.Write(sandbox.Files{"s": ""})
			r.play("codex-PostToolUse-Bash", "call_1_0", "call_3_0")
			r.play("codex-Stop")
			r.expectTurn(1)
		})
	})
	t.Run("opencode", func(t *testing.T) {
		const plain, parent, child = "ses_d2998dc44ffeunjt57XgyaBmjz", "ses_d29973ac4ffeXhTLUQWKW7L0l6", "ses_d299723b2ffepyuQUKNCGjlIk3"
		bothWays(t, nil, func(t *testing.T, r rig) {
			r.play("opencode-chat.message", plain, parent)
			r.play("opencode-session.created-subagent")
			r.play("opencode-chat.message-subagent")
			r.play("opencode-tool.execute.before-bash-subagent")
			r.Write(sandbox.Files{"s": ""})
			r.play("opencode-tool.execute.after-bash", plain, child)
			r.play("opencode-session.idle-subagent")
			if r.expectTurn(1); !r.Turns()[0].Open {
				t.Error("the subagent ended its parent's turn")
			}
		})
	})
}

func TestASessionStaysWithItsWorkspace(t *testing.T) {
	files := sandbox.Files{"sub/.git/HEAD": "ref: refs/heads/main\n", "sub/a.txt": "old"}
	bothWays(t, files, func(_ *testing.T, r rig) {
		inSub := []string{`"/workspace"`, `"/workspace/sub"`}
		r.play("codex-UserPromptSubmit")
		r.play("codex-PreToolUse-apply_patch", inSub...)
		r.Write(sandbox.Files{"sub/a.txt": "one\n"})
		r.play("codex-PostToolUse-apply_patch", inSub...)
		r.play("codex-Stop", inSub...)
		r.expectTurn(1)
		r.Undo("revert")
		r.Expect(files)
	})
}

func TestAPatchWithTooManyPathsCountsAsAShell(t *testing.T) {
	bothWays(t, nil, func(_ *testing.T, r rig) {
		var headers strings.Builder
		for i := range 3000 {
			fmt.Fprintf(&headers, `*** Add File: %d\n`, i)
		}
		r.play("codex-UserPromptSubmit")
		r.play("codex-PreToolUse-apply_patch", "+one", headers.String())
		r.Write(sandbox.Files{"2999": ""})
		r.play("codex-PostToolUse-apply_patch")
		r.expectTurn(1)
	})
}

func TestAnUnknownToolCountsAsAShell(t *testing.T) {
	bothWays(t, nil, func(_ *testing.T, r rig) {
		r.play("gemini-BeforeAgent")
		r.play("gemini-BeforeTool-mcp", "mcp_undo_list", "mcp_files_save")
		r.Write(sandbox.Files{"saved.txt": ""})
		r.play("gemini-AfterTool-mcp", "mcp_undo_list", "mcp_files_save")
		r.expectTurn(1)
	})
}
