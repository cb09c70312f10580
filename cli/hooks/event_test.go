package hooks_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cli/hooks"
)

// captured returns a payload that a real client sent. Its workspace is /workspace.
func captured(t *testing.T, name string) string {
	t.Helper()
	payload, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return string(payload)
}

func agentOf(name string) string { return strings.Split(name, "-")[0] }

func TestEveryCapturedPayload(t *testing.T) {
	writeA := []string{"/workspace/a.txt"}
	groups := []struct {
		kind  hooks.Kind
		paths []string
		names string
	}{
		{hooks.Warm, nil, `claude-SessionStart claude-SessionStart-resume codex-SessionStart codex-SessionStart-resume
			gemini-SessionStart gemini-SessionStart-resume`},
		{hooks.Begin, nil, `claude-UserPromptSubmit codex-UserPromptSubmit gemini-BeforeAgent
			opencode-chat.message opencode-chat.message-subagent`},
		{hooks.ToolBegin, writeA, `claude-PreToolUse-Edit claude-PreToolUse-Write codex-PreToolUse-apply_patch
			gemini-BeforeTool-replace gemini-BeforeTool-write_file
			opencode-tool.execute.before-apply_patch opencode-tool.execute.before-edit opencode-tool.execute.before-write`},
		{hooks.ToolEnd, writeA, `claude-PostToolUse-Edit claude-PostToolUse-Write codex-PostToolUse-apply_patch
			gemini-AfterTool-replace gemini-AfterTool-write_file
			opencode-tool.execute.after-apply_patch opencode-tool.execute.after-edit opencode-tool.execute.after-write`},
		{hooks.ToolBegin, nil, `claude-PreToolUse-Bash claude-PreToolUse-Bash-subagent codex-PreToolUse-Bash codex-PreToolUse-Bash-subagent
			gemini-BeforeTool-run_shell_command opencode-tool.execute.before-bash opencode-tool.execute.before-bash-subagent`},
		{hooks.ToolEnd, nil, `claude-PostToolUse-Bash claude-PostToolUseFailure-Bash codex-PostToolUse-Bash
			gemini-AfterTool-run_shell_command opencode-tool.execute.after-bash`},
		{hooks.End, nil, `claude-Stop claude-StopFailure claude-SessionEnd codex-Stop codex-SessionEnd
			gemini-AfterAgent gemini-SessionEnd opencode-session.idle opencode-session.idle-subagent`},
		{hooks.OwnCall, nil, `claude-PreToolUse-mcp codex-PreToolUse-mcp gemini-BeforeTool-mcp opencode-tool.execute.before-mcp`},
		{hooks.Child, nil, `opencode-session.created-subagent`},
	}
	files, _ := filepath.Glob("testdata/*.json")
	matched := 0
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		kind, paths := hooks.Ignore, []string(nil)
		for _, group := range groups {
			if slices.Contains(strings.Fields(group.names), name) {
				kind, paths = group.kind, group.paths
				matched++
			}
		}
		event, err := hooks.Parse(agentOf(name), []byte("\ufeff"+captured(t, name)), "/workspace")
		if err != nil || event.Kind != kind || !slices.Equal(event.Paths, paths) {
			t.Errorf("%s: got kind %d and paths %q (%v), want %d and %q", name, event.Kind, event.Paths, err, kind, paths)
		}
	}
	for _, group := range groups {
		matched -= len(strings.Fields(group.names))
	}
	if matched != 0 {
		t.Errorf("%d of the named payloads are missing", -matched)
	}
}

func TestPatchPaths(t *testing.T) {
	const patch = "*** Begin Patch\r\n  *** Add File: new dir/a: b.txt\r\n+*** Add File: content\r\n" +
		"*** Update File: /abs/old.go\n*** Move to: ../new.go\n@@\n *** Delete File: context\n*** End of File\n" +
		"*** Delete File: gone.txt \n*** Add File:\n*** End Patch"
	want := []string{"new dir/a: b.txt", "/abs/old.go", "../new.go", "gone.txt"}
	if got := hooks.PatchPaths(patch); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPatchThroughTheShellNamesItsPathsUnlessMoreFollows(t *testing.T) {
	const patch = `apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: a.txt\n*** End Patch\nEOF\n`
	for command, want := range map[string][]string{patch: {"/workspace/a.txt"}, patch + "make": nil} {
		payload := strings.Replace(captured(t, "codex-PreToolUse-Bash"), "echo hi > b.txt", command, 1)
		if event, err := hooks.Parse("codex", []byte(payload), "/"); err != nil || !slices.Equal(event.Paths, want) {
			t.Errorf("%s: got %q, %v", command, event.Paths, err)
		}
	}
}
