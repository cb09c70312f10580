package install

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/undo-engine/undo/turnlog/workspace"
	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
)

// Scope says whose settings are edited.
type Scope string

// The scopes.
const (
	Project Scope = "project"
	User    Scope = "user"
)

// Agent is a host that undo can be wired into.
type Agent struct {
	// Name is the agent's command, and its name on undo's command line.
	Name  string
	Title string
	// readsBOM is set if it accepts a byte order mark in the file of its hooks.
	readsBOM bool
	// userDir is the folder of its settings for all projects.
	userDir func(home string) string
	// files lists what to edit, given the folder of the scope's settings. The
	// first file holds the hooks.
	files func(dir string, scope Scope, ws workspace.Workspace) []file
	// steps lists what only the person can do.
	steps func(scope Scope) []string
}

// Agents lists every agent that undo can be wired into.
func Agents() []Agent { return []Agent{claude(), codex(), gemini(), opencode()} }

// Named returns the agent with that name.
func Named(name string) (Agent, bool) {
	agents := Agents()
	i := slices.IndexFunc(agents, func(a Agent) bool { return a.Name == name })
	if i < 0 {
		return Agent{}, false
	}
	return agents[i], true
}

// Present lists the agents that are on the PATH, or have settings in the
// workspace or for the user.
func Present(ws workspace.Workspace) []Agent {
	return slices.DeleteFunc(Agents(), func(a Agent) bool {
		_, err := exec.LookPath(a.Name)
		return err != nil && !exists(a.dir(Project, ws)) && !exists(a.dir(User, ws))
	})
}

func (a Agent) dir(scope Scope, ws workspace.Workspace) string {
	if scope == User {
		return a.userDir(ws.Home.User)
	}
	return filepath.Join(ws.Root, "."+a.Name)
}

func (a Agent) filesIn(scope Scope, ws workspace.Workspace) []file {
	return a.files(a.dir(scope, ws), scope, ws)
}

// hookTimeout, in seconds, is above the longest that a hook waits by itself.
const hookTimeout = 30

func events(timeout int, names ...string) []event {
	list := make([]event, len(names))
	for i, name := range names {
		list[i] = event{name, timeout}
	}
	return list
}

func claude() Agent {
	const name, dirVariable = "claude", "CLAUDE_CONFIG_DIR"
	hooks := settings{agent: name, events: events(hookTimeout, "UserPromptSubmit",
		"PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SessionStart", "SessionEnd")}
	return Agent{
		Name: name, Title: "Claude Code", readsBOM: true,
		userDir: func(home string) string { return cmp.Or(os.Getenv(dirVariable), filepath.Join(home, ".claude")) },
		files: func(dir string, scope Scope, ws workspace.Workspace) []file {
			// This file takes a project's private servers too. Unlike .mcp.json
			// it is never committed, and needs no approval. All worktrees of a
			// repository share one entry.
			state := filepath.Join(cmp.Or(os.Getenv(dirVariable), ws.Home.User), ".claude.json")
			if scope == User {
				return []file{
					{filepath.Join(dir, "settings.json"), holdsHooks, hooks},
					{state, holdsServer, settings{servers: []string{"mcpServers"}}},
				}
			}
			return []file{
				{filepath.Join(dir, "settings.local.json"), holdsHooks, hooks},
				{state, holdsServer, settings{servers: []string{"projects", filepath.ToSlash(gitrepo.MainRoot(ws.Root)), "mcpServers"}}},
			}
		},
		steps: func(Scope) []string { return []string{restart("Claude Code")} },
	}
}

func codex() Agent {
	const name = "codex"
	hooks := settings{
		agent: name, onlyKeys: []string{"hooks", "description"},
		events: append(events(hookTimeout, "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
			event{"SessionEnd", 3}), // the most that Codex allows it
	}
	return Agent{
		Name: name, Title: "Codex",
		userDir: func(home string) string { return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")) },
		files: func(dir string, scope Scope, ws workspace.Workspace) []file {
			hooksDir := dir
			if scope == Project { // in a linked worktree, Codex runs the main one's hooks
				hooksDir = filepath.Join(gitrepo.MainRoot(ws.Root), ".codex")
			}
			return []file{
				{filepath.Join(hooksDir, "hooks.json"), holdsHooks, hooks},
				{filepath.Join(dir, "config.toml"), holdsServer, codexConfig{}},
			}
		},
		steps: func(scope Scope) []string {
			const approve = `approve undo's hooks when it asks, or with /hooks. Until then Codex skips them without a word.`
			if scope == User {
				return []string{"Start Codex and " + approve}
			}
			return []string{"Start Codex here, trust the folder and " + approve}
		},
	}
}

func gemini() Agent {
	const name = "gemini"
	both := settings{
		agent: name, comments: true, servers: []string{"mcpServers"},
		events: events(hookTimeout*1000, "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "SessionStart", "SessionEnd"),
	}
	return Agent{
		Name: name, Title: "Gemini CLI",
		userDir: func(home string) string { return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini") },
		files: func(dir string, _ Scope, _ workspace.Workspace) []file {
			return []file{{filepath.Join(dir, "settings.json"), holdsBoth, both}}
		},
		steps: func(scope Scope) []string {
			if scope == User {
				return []string{restart("Gemini CLI")}
			}
			return []string{"Start Gemini CLI in the project's root, and trust the folder. It does not find these hooks from a subfolder."}
		},
	}
}

func opencode() Agent {
	return Agent{
		Name: "opencode", Title: "OpenCode", readsBOM: true,
		userDir: func(home string) string {
			return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
		},
		files: func(dir string, _ Scope, _ workspace.Workspace) []file {
			return []file{{filepath.Join(dir, "plugins", "undo.ts"), holdsBoth, plugin{}}}
		},
		steps: func(Scope) []string { return []string{restart("OpenCode")} },
	}
}

func restart(title string) string { return fmt.Sprintf("Restart %s if it is running.", title) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
