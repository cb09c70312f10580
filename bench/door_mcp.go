package main

import (
	"errors"
	"fmt"
	"os/exec"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpDoor calls each tool over one session on the server's standard streams.
func mcpDoor(s *session) (err error) {
	clients := map[*contender]*sdk.ClientSession{}
	defer func() {
		for _, client := range clients {
			err = errors.Join(err, client.Close())
		}
	}()
	err = s.each(func(c *contender) error {
		server := exec.Command(c.shell.program, "mcp")
		server.Dir, server.Env = c.root, c.shell.environment()
		_, err := s.time(c, c.clocked(func() error {
			client, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(s.ctx, &sdk.CommandTransport{Command: server}, nil)
			if err == nil {
				clients[c] = client
			}
			return err
		}), "MCP: start and initialize")
		return err
	})
	if err != nil {
		return err
	}
	return s.play("MCP: ", func(c *contender, _ string) []step {
		type arguments = map[string]any
		tool := func(name string, args arguments) func() error {
			return c.clocked(func() error {
				result, err := clients[c].CallTool(s.ctx, &sdk.CallToolParams{Name: name, Arguments: args})
				if err == nil && result.IsError {
					return fmt.Errorf("the tool failed: %+v", result.Content[0])
				}
				return err
			})
		}
		return []step{
			{"", afterEdits, c.snapshot},
			{"list", none, tool("list", arguments{})},
			{"list of 100", none, tool("list", arguments{"limit": 100})},
			{"undo restore, dry run", none, tool("undo", arguments{"action": "restore", "dryRun": true})},
			{"undo restore", restores, tool("undo", arguments{"action": "restore"})},
			{"undo redo", restores, tool("undo", arguments{"action": "redo"})},
		}
	})
}
