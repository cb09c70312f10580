package mcp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/undo-engine/undo/cli/e2e/sandbox"
)

func TestMain(m *testing.M) { sandbox.Main(m) }

// client is a real MCP client of "undo mcp".
type client struct {
	*sandbox.Sandbox
	t       *testing.T
	session *sdk.ClientSession
	meta    sdk.Meta
}

func connect(t *testing.T, box *sandbox.Sandbox) *client {
	t.Helper()
	transport := &sdk.CommandTransport{Command: box.Command("undo", "mcp")}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Errorf("the server did not end cleanly: %v", err)
		}
	})
	return &client{Sandbox: box, t: t, session: session}
}

// try returns the text of a call's result. Every file in these tests holds "secret".
func (c *client) try(tool, arguments string) (text string, failed bool) {
	c.t.Helper()
	result, err := c.session.CallTool(c.t.Context(), &sdk.CallToolParams{Meta: c.meta, Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		c.t.Fatal(err)
	}
	if whole, _ := json.Marshal(result); strings.Contains(string(whole), "secret") {
		c.t.Errorf("a result holds file contents: %s", whole)
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

// call expects a result that holds each of the parts.
func (c *client) call(tool, arguments string, parts ...string) string {
	c.t.Helper()
	text, failed := c.try(tool, arguments)
	if failed {
		c.t.Fatalf("%s: %s", arguments, text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.t.Errorf("%s: %s is not in %s", arguments, part, text)
		}
	}
	return text
}

func turn(box *sandbox.Sandbox, session string, files sandbox.Files) {
	box.Undo("begin", "--session", session, "-m", "work of "+session)
	box.Write(files)
	box.Undo("end", "--session", session)
}

func TestListRestoreAndRedo(t *testing.T) {
	for _, resident := range []string{"0", "1"} {
		box := sandbox.New(t, sandbox.Files{"a": "secret 0"})
		box.Env["UNDO_RESIDENT"] = resident
		c := connect(t, box)
		if text, failed := c.try("list", `{}`); !failed || !strings.Contains(text, "nothing is recorded") {
			t.Errorf("with no history: %s", text)
		}
		turn(box, "s", sandbox.Files{"a": "secret 1"})
		turn(box, "s", sandbox.Files{"b": "secret", "c": "secret"})
		all := box.Files()

		c.call("list", `{}`, `"key":"@1"`, `"key":"@2"`, `"id":"2.2"`, `"label":"work of s"`)
		if text := c.call("undo", `{"action":"list","limit":1}`, `"@2"`); strings.Contains(text, `"@1"`) {
			t.Errorf("the limit is ignored: %s", text)
		}
		c.call("undo", `{"action":"restore","dryRun":true}`, `"dryRun":true`, `"deleted":2`)
		box.Expect(all)

		for _, step := range []struct {
			selection string
			want      sandbox.Files
		}{
			{`"turn":2`, sandbox.Files{"a": "secret 0", "b": "secret", "c": "secret"}},
			{`"turn":"@2"`, sandbox.Files{"a": "secret 1"}},
			{`"turn":"last"`, sandbox.Files{"a": "secret 1"}},
			{`"turn":"2","id":"2.2"`, sandbox.Files{"a": "secret 1", "b": "secret"}},
		} {
			c.call("undo", `{"action":"restore",`+step.selection+`}`, `"complete":true`)
			box.Expect(step.want)
			c.call("undo", `{"action":"redo"}`)
			box.Expect(all)
		}
	}
}

func TestOnlyListingIsMarkedReadOnly(t *testing.T) {
	c := connect(t, sandbox.New(t, nil))
	listed, err := c.session.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 2 {
		t.Fatalf("%+v, %v", listed, err)
	}
	for _, tool := range listed.Tools {
		if tool.Annotations.ReadOnlyHint != (tool.Name == "list") {
			t.Errorf("%s: %+v", tool.Name, tool.Annotations)
		}
	}
}

func TestBadArgumentsRestoreNothing(t *testing.T) {
	box := sandbox.New(t, nil)
	turn(box, "s", sandbox.Files{"a": "secret"})
	c := connect(t, box)
	for _, arguments := range []string{
		`{}`, `{"action":"checkout"}`, `{"action":"list","limit":0}`, `{"action":"list","limit":101}`, `{"action":"redo","turn":2}`,
		`{"action":"restore","dry_run":true}`, `{"action":"restore","dryRun":"yes"}`, `{"action":"restore","outside":true}`,
		`{"action":"restore","turn":0}`, `{"action":"restore","turn":-1}`, `{"action":"restore","turn":9}`,
		`{"action":"restore","turn":"1.."}`, `{"action":"restore","turn":"@1.."}`, `{"action":"restore","id":"1"}`,
	} {
		if text, failed := c.try("undo", arguments); !failed {
			t.Errorf("%s was accepted: %s", arguments, text)
		}
	}
	if text, failed := c.try("list", `{"action":"restore"}`); !failed {
		t.Errorf("the read-only tool took an action: %s", text)
	}
	box.Expect(sandbox.Files{"a": "secret"})
}

func TestACallerReachesOnlyItsSession(t *testing.T) {
	announce := func(c *client, arguments string) {
		hook := c.Command("undo", "hook", "gemini")
		hook.Stdin = strings.NewReader(`{"hook_event_name":"BeforeTool","session_id":"mine","tool_name":"mcp_undo_undo","tool_input":` + arguments + `}`)
		c.Run(hook)
	}
	for name, host := range map[string]struct {
		inEnvironment string
		before        func(c *client, arguments string)
	}{
		"environment": {"mine", func(*client, string) {}},
		"request":     {"theirs", func(c *client, _ string) { c.meta = sdk.Meta{"sessionId": "mine"} }},
		"hook":        {"theirs", announce},
	} {
		t.Run(name, func(t *testing.T) {
			box := sandbox.New(t, nil)
			turn(box, "mine", sandbox.Files{"mine": "secret"})
			turn(box, "theirs", sandbox.Files{"theirs": "secret"})
			box.Env["CLAUDE_CODE_SESSION_ID"] = host.inEnvironment
			c := connect(t, box)
			for _, arguments := range []string{
				`{"action":"list"}`, `{"turn":"@2", "action":"restore"}`, `{"action":"restore","id":"2.1"}`, `{"action":"restore"}`,
			} {
				host.before(c, arguments)
				if text, _ := c.try("undo", arguments); strings.Contains(text, `"path":"theirs"`) {
					t.Errorf("%s: %s", arguments, text)
				}
			}
			box.Expect(sandbox.Files{"theirs": "secret"})
		})
	}
}

func TestAClashIsLeftUntilForced(t *testing.T) {
	box := sandbox.New(t, sandbox.Files{"a": "secret 0\n"})
	turn(box, "s", sandbox.Files{"a": "secret 1\n", "b": "secret"})
	box.Write(sandbox.Files{"a": "secret 2\n"})
	c := connect(t, box)
	c.call("undo", `{"action":"restore"}`, `"complete":false`, `"conflict":1`, `\"turn\":\"@1\",\"force\":true`)
	box.Expect(sandbox.Files{"a": "secret 2\n"})
	c.call("undo", `{"action":"restore","turn":"@1","force":true}`, `"complete":true`)
	box.Expect(sandbox.Files{"a": "secret 0\n"})
}

func TestNothingOutsideTheWorkspaceIsWritten(t *testing.T) {
	box := sandbox.New(t, sandbox.Files{"~/outside": "secret 0"})
	box.Undo("begin", "--session", "s", "--tools")
	box.Undo("tool", "begin", "--session", "s", "--call", "c", "--path", box.Path("~/outside"))
	box.Write(sandbox.Files{"~/outside": "secret 1"})
	box.Undo("tool", "end", "--session", "s", "--call", "c")
	connect(t, box).call("undo", `{"action":"restore","force":true,"unsure":true}`, "only if the user runs")
	if content, _ := os.ReadFile(box.Path("~/outside")); string(content) != "secret 1" {
		t.Errorf("the outside file holds %q", content)
	}
}

func TestLongResultsAreCut(t *testing.T) {
	box, many := sandbox.New(t, nil), sandbox.Files{}
	for i := range 80 {
		many[fmt.Sprint(i)] = "secret"
	}
	turn(box, "s", many)
	c := connect(t, box)
	c.call("list", `{}`, `"moreChanges":70`)
	c.call("undo", `{"action":"restore"}`, `"deleted":80`, `"moreFiles":30`)
}

func TestARestoreThatUnhooksSaysSo(t *testing.T) {
	box := sandbox.New(t, nil)
	box.Undo("snapshot")
	box.Undo("install", "opencode")
	box.Undo("snapshot")
	connect(t, box).call("undo", `{"action":"restore"}`, "undo install opencode")
}
