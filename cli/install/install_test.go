package install_test

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cli/e2e/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

func agents() []string { return []string{"claude", "codex", "gemini", "opencode"} }

// disk describes everything in the project and the home directory but undo's own folder.
func disk(t *testing.T, box *sandbox.Sandbox) map[string]string {
	t.Helper()
	entries := map[string]string{}
	err := filepath.WalkDir(filepath.Dir(box.Home), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path == box.Path("~/.undo") || path == box.Env["TMPDIR"] {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err == nil {
			content, _ := os.ReadFile(path)
			entries[path] = info.Mode().String() + " " + string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func expectDisk(t *testing.T, box *sandbox.Sandbox, want map[string]string) {
	t.Helper()
	if got := disk(t, box); !maps.Equal(got, want) {
		t.Fatalf("the disk holds\n%q\nwant\n%q", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestUninstallLeavesTheDiskAsItWas(t *testing.T) {
	const hooks = "{\r\n    \"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}]}\r\n}"
	setups := map[string]sandbox.Files{
		"no settings": {},
		"empty settings": {
			".claude/settings.local.json": "{}\n", "~/.claude/settings.json": "", ".codex/config.toml": "",
			".gemini/settings.json": `{"hooks": {}}`, "~/.config/opencode/opencode.json": "{}",
		},
		"full settings": {
			".claude/settings.local.json": "\ufeff" + hooks, "~/.claude/settings.json": hooks,
			"~/.claude.json":    `{"projects": {"/other": {"mcpServers": {}}}, "numStartups": 3}`,
			".codex/hooks.json": hooks, "~/.codex/config.toml": "# mine\nmodel = 'x'",
			".gemini/settings.json": "// mine\n{\"theme\": \"dark\"}", ".opencode/plugins/mine.js": "",
		},
	}
	for name, files := range setups {
		for _, scope := range [][]string{nil, {"--user"}} {
			t.Run(name+strings.Join(scope, ""), func(t *testing.T) {
				t.Parallel()
				box := sandbox.New(t, files)
				before := disk(t, box)
				each := func(args ...string) {
					for _, agent := range agents() {
						box.Undo(slices.Concat(args, []string{agent}, scope)...)
					}
				}
				each("install", "--dry-run")
				expectDisk(t, box, before)
				if _, err := os.Stat(box.Path("~/.undo")); err == nil {
					t.Error("a dry run made undo's folder")
				}

				each("install")
				installed := disk(t, box)
				if status := box.Undo("status").Stdout; strings.Count(status, "has not reported yet") != len(agents()) {
					t.Errorf("not every agent is wired:\n%s", status)
				}
				each("install")
				each("uninstall", "--dry-run")
				expectDisk(t, box, installed)

				box.Undo(append([]string{"uninstall"}, scope...)...)
				expectDisk(t, box, before)
			})
		}
	}
}

func TestInstallFindsAgentsAndTakesTheFirstSnapshot(t *testing.T) {
	box := sandbox.New(t, sandbox.Files{"a.txt": "a"})
	if result := box.Run(box.Command("undo", "install")); result.Exit != 1 || !strings.Contains(result.Stderr, "found no agent") {
		t.Fatalf("with no agent: %+v", result)
	}
	box.Write(sandbox.Files{"~/.codex/config.toml": "", ".gemini/notes.md": ""})
	out := box.Undo("install").Stdout
	contains(t, out, ".codex/hooks.json", ".gemini/settings.json", "approve undo's hooks")
	if strings.Contains(out, "Claude") || strings.Contains(out, "OpenCode") {
		t.Errorf("wired an agent that is not there:\n%s", out)
	}
	box.Undo("install", "claude")
	if turns := box.Turns(); len(turns) != 1 || box.Undo("cat", "1", "a.txt").Stdout != "a" {
		t.Errorf("want one snapshot, got %+v", turns)
	}
}

func TestAFileThatCannotBeEditedStopsEveryEdit(t *testing.T) {
	for _, c := range []struct{ file, content, cause string }{
		{".gemini/settings.json", "{\n\"a\": }", "line 2"},
		{".gemini/settings.json", "[]", "does not hold a JSON object"},
		{".gemini/settings.json", `{"hooks": []}`, `"hooks" is not an object`},
		{".gemini/settings.json", "\xff\xfe{\x00}\x00", "UTF-16"},
		{".gemini/settings.json", `{"mcpServers": {"undo": {"command": "node"}}}`, "another MCP server"},
		{".gemini/settings.json/folder", "", "not a regular file"},
		{".claude/settings.local.json", "{} // mine", "has a comment"},
		{".codex/hooks.json", `{"version": 1}`, `"version"`},
		{".codex/config.toml", "a = 1\nb = ", "line 2"},
		{".codex/config.toml", "mcp_servers = {}", "inline"},
		{".opencode/plugins/undo.ts", "mine", "undo did not write"},
	} {
		box := sandbox.New(t, sandbox.Files{c.file: c.content, "~/.claude/settings.json": "{}"})
		before := disk(t, box)
		result := box.Run(box.Command("undo", "install"))
		if contains(t, result.Stderr, filepath.Dir(c.file), c.cause, "nothing was changed"); result.Exit != 1 {
			t.Errorf("%s: exit %d", c.cause, result.Exit)
		}
		expectDisk(t, box, before)
	}
}

func TestAMarkThatTheAgentCannotReadIsNamed(t *testing.T) {
	box := sandbox.New(t, sandbox.Files{".codex/hooks.json": "\ufeff{}"})
	contains(t, box.Undo("install").Stdout, "byte order mark")
	contains(t, box.Undo("status").Stdout, "Codex is not protected", "byte order mark")
}

func TestInstallWritesThroughALinkAndKeepsTheMode(t *testing.T) {
	box := sandbox.New(t, sandbox.Files{"~/dotfiles/gemini.json": "{}", "~/.gemini/other": ""})
	if err := os.Symlink("../dotfiles/gemini.json", box.Path("~/.gemini/settings.json")); err != nil {
		t.Fatal(err)
	}
	before := disk(t, box)
	box.Undo("install", "gemini", "--user")
	contains(t, disk(t, box)[box.Path("~/dotfiles/gemini.json")], "-rw-r--r--", "undo hook gemini")
	box.Undo("uninstall", "--user")
	expectDisk(t, box, before)
}

func TestUserSettingsFollowTheAgentsVariables(t *testing.T) {
	box := sandbox.New(t, nil)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"} {
		box.Env[variable] = box.Path("~/moved")
	}
	for _, agent := range agents() {
		box.Undo("install", agent, "--user")
	}
	found := disk(t, box)
	for _, file := range []string{"settings.json", ".claude.json", "hooks.json", "config.toml", ".gemini/settings.json", "opencode/plugins/undo.ts"} {
		contains(t, found[box.Path("~/moved/"+file)], "undo")
	}
}

func TestABinaryOffThePathIsNamedInFull(t *testing.T) {
	box := sandbox.New(t, nil)
	binary, _ := exec.LookPath("undo")
	box.Env["PATH"] = ""
	box.Undo("install", "gemini")
	contains(t, box.Files()[".gemini/settings.json"], filepath.Base(filepath.Dir(binary))+"/undo hook gemini")
}

func TestStatusShowsLostProtection(t *testing.T) {
	box := sandbox.New(t, nil)
	contains(t, box.Undo("status").Stdout, "No agent is wired")
	box.Undo("install", "claude")
	hook := box.Command("undo", "hook", "claude")
	hook.Stdin = strings.NewReader(`{"hook_event_name": "UserPromptSubmit", "session_id": "s"}`)
	box.Run(hook)
	contains(t, box.Undo("status").Stdout, "Claude Code  wired (project)  last reported")

	const file = ".claude/settings.local.json"
	wired := box.Files()[file]
	for problem, content := range map[string]string{
		"its hooks are gone":           "{}",
		"has no hook for PreToolUse":   strings.Replace(wired, `"PreToolUse"`, `"Other"`, 1),
		"which is not found":           strings.ReplaceAll(wired, "undo hook", "/gone/undo hook"),
		"switches all hooks off":       strings.Replace(wired, "{", `{"disableAllHooks": true,`, 1),
		"agent ignores the whole file": "// mine\n" + wired,
	} {
		box.Write(sandbox.Files{file: content})
		contains(t, box.Undo("status").Stdout, "Claude Code is not protected", problem)
	}

	box.Write(sandbox.Files{file: strings.ReplaceAll(wired, "undo hook", "/gone/undo hook")})
	box.Undo("install", "claude")
	box.Expect(sandbox.Files{file: wired})
	box.Undo("uninstall")
	contains(t, box.Undo("status").Stdout, "No agent is wired")
}

func TestARestoreThatUnhooksSaysSo(t *testing.T) {
	for _, restore := range [][]string{{"checkout", "1"}, {"revert"}} {
		box := sandbox.New(t, sandbox.Files{"a.txt": "a"})
		box.Undo("snapshot")
		box.Undo("install", "gemini")
		box.Undo("snapshot")
		contains(t, box.Undo(append(restore, "--dry-run")...).Stderr, "holds undo's hooks for Gemini CLI")
		contains(t, box.Undo(restore...).Stderr, "took undo's hooks for Gemini CLI out", "undo install gemini")
		if said := box.Undo("redo").Stderr; strings.Contains(said, "hooks") {
			t.Errorf("putting the hooks back needs no warning: %s", said)
		}
	}
}
