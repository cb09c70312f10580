//go:build e2e && linux

package e2e

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/undo-engine/undo/cli/e2e/sandbox"
)

// client is how to run one agent headless, and how its model spells each action.
type client struct {
	name    string
	dialect dialect
	// program is below node_modules.
	program string
	// prepare points the client at the model, with telemetry and updates off.
	prepare func(box *sandbox.Sandbox, url string)
	// args sends a prompt, in a new session or in the latest.
	args func(prompt string, resume bool) []string

	// edit replaces a line of the file at an absolute path.
	edit  func(path, from, to string) []step
	shell func(command string) step
	mcp   func(tool string, args object) step
	// delegate has a subagent take the step, and waits for it.
	delegate func(s step) []step
}

func clients() []client { return []client{claude(), codex(), gemini(), opencode()} }

// platform is this machine's suffix on the npm packages that hold a binary.
func platform() string { return "linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }

func when(condition bool, args ...string) []string {
	if condition {
		return args
	}
	return nil
}

func claude() client {
	return client{
		name: "claude", dialect: anthropicMessages, program: "@anthropic-ai/claude-code-" + platform() + "/claude",
		prepare: func(box *sandbox.Sandbox, url string) {
			maps.Copy(box.Env, map[string]string{
				"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_TMPDIR": box.Env["TMPDIR"],
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1",
				"DISABLE_TELEMETRY": "1", "DISABLE_ERROR_REPORTING": "1",
			})
		},
		args: func(prompt string, resume bool) []string {
			return append(when(resume, "--continue"), "--permission-mode", "acceptEdits", "--allowedTools", "Bash,Agent,mcp__undo",
				"--output-format", "stream-json", "--verbose", "-p", prompt)
		},
		edit: func(path, from, to string) []step {
			return []step{
				{tool: "Read", args: object{"file_path": path}},
				{tool: "Edit", args: object{"file_path": path, "old_string": from, "new_string": to}},
			}
		},
		shell: func(command string) step { return step{tool: "Bash", args: object{"command": command}} },
		mcp:   func(tool string, args object) step { return step{tool: "mcp__undo__" + tool, args: args} },
		delegate: func(s step) []step {
			args := object{"description": "job", "prompt": "do the job", "subagent_type": "general-purpose", "run_in_background": false}
			return []step{{tool: "Agent", args: args}, s, {}}
		},
	}
}

const codexConfig = `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "MODEL_KEY"
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`

func codex() client {
	return client{
		name: "codex", dialect: openAIResponses, program: ".bin/codex",
		prepare: func(box *sandbox.Sandbox, url string) {
			box.Env["MODEL_KEY"] = "dummy"
			box.Write(sandbox.Files{"~/.codex/config.toml": fmt.Sprintf(codexConfig, url, box.Project)})
		},
		args: func(prompt string, resume bool) []string {
			// These two stand in for the approvals that a person gives on screen.
			approve := []string{"--dangerously-bypass-hook-trust", "-c", `mcp_servers.undo.default_tools_approval_mode="approve"`}
			return slices.Concat([]string{"exec", "-s", "workspace-write"}, approve, when(resume, "resume", "--last"), []string{prompt})
		},
		edit: func(path, from, to string) []step {
			patch := fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", path, from, to)
			return []step{{tool: "apply_patch", patch: patch}}
		},
		shell: func(command string) step {
			return step{tool: "exec_command", args: object{"cmd": command, "login": false}}
		},
		mcp: func(tool string, args object) step { return step{tool: tool, namespace: "mcp__undo", args: args} },
	}
}

func gemini() client {
	return client{
		name: "gemini", dialect: geminiContent, program: ".bin/gemini",
		prepare: func(box *sandbox.Sandbox, url string) {
			maps.Copy(box.Env, map[string]string{
				"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true",
			})
			box.Write(sandbox.Files{"~/.gemini/settings.json": `{
  // No request leaves this machine.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}
`})
		},
		args: func(prompt string, resume bool) []string {
			return append(when(resume, "--resume", "latest"), "-m", "gemini-2.5-flash", "--yolo", "-p", prompt)
		},
		edit: func(path, from, to string) []step {
			return []step{{tool: "replace", args: object{"file_path": path, "old_string": from, "new_string": to, "instruction": "edit"}}}
		},
		shell: func(command string) step { return step{tool: "run_shell_command", args: object{"command": command}} },
		mcp: func(tool string, args object) step {
			args["wait_for_previous"] = true // an argument that Gemini CLI adds to every tool
			return step{tool: "mcp_undo_" + tool, args: args}
		},
		delegate: func(s step) []step {
			return []step{
				{tool: "invoke_agent", args: object{"agent_name": "generalist", "prompt": "do the job"}}, s,
				{tool: "complete_task", args: object{"result": object{"response": "done"}}},
			}
		},
	}
}

func opencode() client {
	return client{
		name: "opencode", dialect: openAIChat, program: "opencode-" + platform() + "/bin/opencode",
		prepare: func(box *sandbox.Sandbox, url string) {
			box.Env["npm_config_offline"], box.Env["npm_config_registry"] = "true", url
			for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "SHARE"} {
				box.Env["OPENCODE_DISABLE_"+feature] = "1"
			}
			box.Write(sandbox.Files{"~/.config/opencode/opencode.json": encode(object{
				"model": "scripted/m",
				"provider": object{"scripted": object{
					"npm": "@ai-sdk/openai-compatible", "models": object{"m": object{}},
					"options": object{"baseURL": url + "/v1", "apiKey": "dummy"},
				}},
			})})
		},
		args: func(prompt string, resume bool) []string {
			return slices.Concat([]string{"run"}, when(resume, "--continue"), []string{prompt})
		},
		edit: func(path, from, to string) []step {
			return []step{
				{tool: "read", args: object{"filePath": path}},
				{tool: "edit", args: object{"filePath": path, "oldString": from, "newString": to}},
			}
		},
		shell: func(command string) step {
			return step{tool: "bash", args: object{"command": command, "description": "job"}}
		},
		mcp: func(tool string, args object) step { return step{tool: "undo_" + tool, args: args} },
		delegate: func(s step) []step {
			return []step{{tool: "task", args: object{"description": "job", "prompt": "do the job", "subagent_type": "general"}}, s, {}}
		},
	}
}
