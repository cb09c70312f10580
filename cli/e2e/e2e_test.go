//go:build e2e && linux

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cli/e2e/sandbox"
)

const middle = "\none\ntwo\nthree\nfour\nfive\nsix\n"

func project() sandbox.Files {
	return sandbox.Files{
		".gitignore": ".env\n", ".env": "TOKEN=hunter2\n", "app.txt": "top" + middle + "bottom\n",
		"docs/guide.md": "guide\n", "docs/deep/notes.md": "notes\n",
	}
}

func TestATurnIsTakenBack(t *testing.T) {
	forEachClient(t, func(t *testing.T, a *agent) {
		a.Undo("install", a.name)
		a.prompt("tidy", append(a.edit(a.Path("app.txt"), "top", "AGENT"), a.shell("rm .env && rm -r docs"))...)
		a.expect(sandbox.Files{".gitignore": ".env\n", "app.txt": "AGENT" + middle + "bottom\n"})

		a.Write(sandbox.Files{"app.txt": "AGENT" + middle + "PERSON\n", "mine.txt": "by hand\n"})
		a.Undo("revert")
		byHand := sandbox.Files{"app.txt": "top" + middle + "PERSON\n", "mine.txt": "by hand\n"}
		a.expect(project(), byHand)

		// The model has never seen this name, so only the note can hold it.
		const noted = "docs/deep/notes.md"
		requests := a.prompt("again", a.shell("echo draft > draft.txt; rm .env"))
		if !strings.Contains(requests[0], noted) {
			t.Errorf("the next request does not tell the model that %s went back:\n%s", noted, tail(requests[0]))
		}

		// Another session's later turn must stay out of the model's reach.
		a.Undo("begin", "--session", "other", "-m", "private-prompt")
		a.Write(sandbox.Files{"other.txt": "another session's\n"})
		a.Undo("end", "--session", "other")

		requests = a.prompt("undo", a.mcp("list", object{}), a.mcp("undo", object{"action": "restore"}))
		a.expect(project(), byHand, sandbox.Files{"other.txt": "another session's\n"})
		last := requests[len(requests)-1]
		if !strings.Contains(last, "tookBack") || strings.Contains(last, "private-prompt") || strings.Contains(last, "hunter2") {
			t.Errorf("the model should get a report, with no contents and nothing of the other session:\n%s", tail(last))
		}

		var status struct {
			Agents []struct {
				Name, Problem string
				LastReported  string `json:"last_reported"`
			}
		}
		a.JSON(&status, "status")
		if len(status.Agents) != 1 || status.Agents[0].Name != a.name || status.Agents[0].LastReported == "" || status.Agents[0].Problem != "" {
			t.Errorf("status shows %+v", status.Agents)
		}
	})
}

func TestFailedCommandsAndSubagentsBelongToTheTurn(t *testing.T) {
	forEachClient(t, func(t *testing.T, a *agent) {
		a.Undo("install", a.name, "--user")
		script := []step{a.shell("cd docs && rm guide.md && exit 3"), a.shell("touch " + a.Path("made.txt"))}
		if a.delegate != nil {
			script = append(script[:1], a.delegate(script[1])...)
		}
		a.prompt("work", append(script, a.mcp("list", object{}))...)
		turns := a.Turns()
		if len(turns) != 2 || turns[0].Label != "work" || turns[0].Open || turns[0].Counts.Total() != 2 || turns[0].Unsure != 0 {
			t.Fatalf("want the first snapshot, and one closed turn with two sure changes; got %+v", turns)
		}
		a.Undo("revert")
		a.expect(project())
	})
}

func TestALinkedWorktreeIsWired(t *testing.T) {
	forEachClient(t, func(t *testing.T, a *agent) {
		const branch = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm start && git worktree add ../linked"
		if result := a.Run(a.Command("sh", "-c", branch)); result.Exit != 0 {
			t.Fatalf("%+v", result)
		}
		a.Project = a.Path("../linked")
		a.Undo("install", a.name)
		before := a.Files()
		a.prompt("work", a.shell("rm app.txt"))
		a.prompt("undo", a.mcp("undo", object{"action": "restore"}))
		if a.expect(before); len(a.Turns()) != 4 {
			t.Errorf("want the snapshot, two prompts and a restore; got %+v", a.Turns())
		}
	})
}

func TestAMissingBinaryBlocksNothing(t *testing.T) {
	forEachClient(t, func(t *testing.T, a *agent) {
		a.Undo("install", a.name)
		_, a.Env["PATH"], _ = strings.Cut(a.Env["PATH"], ":")
		a.prompt("work", a.shell("touch made.txt"))
		a.expect(project(), sandbox.Files{"made.txt": ""})
		// Codex shows a hook's message on screen, but not when run headless.
		if a.name != "codex" && !strings.Contains(a.output, "protection is off") {
			t.Errorf("the person was not told:\n%s", a.output)
		}
	})
}

// agent is a client in a sandbox, with its model.
type agent struct {
	client
	*sandbox.Sandbox
	t     *testing.T
	model *model
	// output is what the client printed for the latest prompt.
	output  string
	started bool
}

func forEachClient(t *testing.T, test func(*testing.T, *agent)) {
	t.Parallel()
	node, err := exec.LookPath("node")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range clients() {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			a := &agent{client: c, Sandbox: sandbox.New(t, project()), t: t, model: startModel(t, c.dialect)}
			a.program, _ = filepath.Abs(filepath.Join("node_modules", c.program))
			if _, err := os.Stat(a.program); err != nil {
				t.Fatalf(`%v; run "npm ci" in this folder`, err)
			}
			a.Env["PATH"] += ":" + filepath.Dir(node) + ":/usr/bin:/bin"
			a.Env["SHELL"] = "/bin/bash"
			c.prepare(a.Sandbox, a.model.url)
			test(t, a)
		})
	}
}

// prompt runs one turn of the session, and returns the requests to the model.
func (a *agent) prompt(text string, script ...step) []string {
	a.t.Helper()
	a.model.load(append(slices.Clip(script), step{}))
	result := a.Run(a.Command(a.program, a.args(text, a.started)...))
	a.started, a.output = true, result.Stdout+result.Stderr
	a.t.Logf("%s printed:\n%s", a.name, tail(a.output))
	left, requests := a.model.load(nil)
	if result.Exit != 0 || len(left) > 0 {
		a.t.Fatalf("exit %d, with %d steps of the script left", result.Exit, len(left))
	}
	return requests
}

// expect compares the project, less the folder in which the client keeps its own files.
func (a *agent) expect(sets ...sandbox.Files) {
	a.t.Helper()
	own := a.Files()
	maps.DeleteFunc(own, func(name, _ string) bool { return !strings.HasPrefix(name, "."+a.name+"/") })
	a.Expect(append(sets, own)...)
}

func tail(text string) string { return text[max(0, len(text)-3000):] }
