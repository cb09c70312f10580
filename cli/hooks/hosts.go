package hooks

// host is what differs between agents.
type host struct {
	decode func(payload []byte) (Event, error)
	// written returns the paths that a file tool is about to write.
	written func(tool string, input toolInput) []string
	// harmless tools write no file themselves. They include those that start a
	// subagent, whose calls are reported one by one. A tool that is not
	// listed is treated as a shell, so an omission costs only time.
	harmless []string
	// ownTools are undo's MCP tools, whose writes the engine records itself.
	ownTools []string
}

// toolInput holds the arguments that name files, across all hosts.
type toolInput struct {
	Command      string `json:"command"`
	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	CamelPath    string `json:"filePath"`
	PatchText    string `json:"patchText"`
}

func hostNamed(agent string) (host, bool) {
	switch agent {
	case "claude":
		return claude(), true
	case "codex":
		return codex(), true
	case "gemini":
		return gemini(), true
	case "opencode":
		return opencode(), true
	}
	return host{}, false
}

func claude() host {
	return host{
		decode: decodeCommandHook,
		written: func(tool string, input toolInput) []string {
			switch tool {
			case "Write", "Edit", "MultiEdit":
				return []string{input.FilePath}
			case "NotebookEdit":
				return []string{input.NotebookPath}
			}
			return nil
		},
		harmless: []string{
			"Read", "Glob", "Grep", "WebFetch", "WebSearch", "ToolSearch", "AskUserQuestion",
			"EnterPlanMode", "ExitPlanMode", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate",
			"ListMcpResourcesTool", "ReadMcpResourceTool", "Agent", "Task", "SendMessage",
		},
		ownTools: []string{"mcp__undo__undo", "mcp__undo__list"},
	}
}

func codex() host {
	return host{
		decode: decodeCommandHook,
		written: func(tool string, input toolInput) []string {
			// Codex never ends the shell call that wraps a patch. As a shell's,
			// it would own every change for the rest of the turn.
			if tool == "apply_patch" || tool == "Bash" && isWrappedPatch(input.Command) {
				return PatchPaths(input.Command)
			}
			return nil
		},
		harmless: []string{
			"view_image", "update_plan", "web_search", "tool_search", "request_user_input",
			"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
			"spawn_agent", "send_input", "wait_agent", "resume_agent", "close_agent",
		},
		ownTools: []string{"mcp__undo__undo", "mcp__undo__list"},
	}
}

func gemini() host {
	return host{
		decode: decodeCommandHook,
		written: func(tool string, input toolInput) []string {
			if tool == "write_file" || tool == "replace" {
				return []string{input.FilePath}
			}
			return nil
		},
		harmless: []string{
			"read_file", "read_many_files", "list_directory", "glob", "grep_search", "web_fetch",
			"google_web_search", "ask_user", "write_todos", "update_topic", "enter_plan_mode", "exit_plan_mode",
			"activate_skill", "get_internal_docs", "list_mcp_resources", "read_mcp_resource",
			"invoke_agent", "complete_task",
		},
		ownTools: []string{"mcp_undo_undo", "mcp_undo_list"},
	}
}

func opencode() host {
	return host{
		decode: decodePluginCall,
		written: func(tool string, input toolInput) []string {
			switch tool {
			case "write", "edit", "multiedit":
				return []string{input.CamelPath}
			case "apply_patch":
				return PatchPaths(input.PatchText)
			}
			return nil
		},
		harmless: []string{
			"read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "question",
			"todoread", "todowrite", "skill", "plan_enter", "plan_exit", "invalid", "task",
		},
		ownTools: []string{"undo_undo", "undo_list"},
	}
}
