package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// codexConfig is Codex's config.toml, which takes the MCP server. It is edited
// by whole lines, so the rest keeps its bytes.
type codexConfig struct{}

// server returns the MCP server that has undo's name, or nil.
func (codexConfig) server(text string) (*server, error) {
	var config struct {
		Servers struct {
			Undo *server `toml:"undo"`
		} `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(text), &config)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		err = fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid TOML (%w)", err)
	}
	return config.Servers.Undo, nil
}

func (c codexConfig) add(text string, undo program, _ map[string]string) (string, error) {
	existing, err := c.server(text)
	switch {
	case err != nil:
		return "", err
	case existing == nil:
	case !isServerCommand(existing.Command, existing.Args):
		return "", errNameTaken
	case program(existing.Command).runs():
		return text, nil
	default:
		if text, err = c.remove(text, nil); err != nil {
			return "", err
		}
	}
	command, _ := json.Marshal(undo) // a JSON string is a TOML string too
	newline := newlineOf(text)
	table := strings.Join([]string{
		"[mcp_servers.undo]",
		"command = " + string(command),
		`args = ["mcp"]`,
		// Codex passes a server almost no environment unless asked.
		`env_vars = ["UNDO_HOME", "UNDO_RESIDENT"]`,
	}, newline)
	switch {
	case text == "":
		text = table + newline
	case strings.HasSuffix(text, "\n"):
		text += newline + table + newline
	default:
		text += newline + newline + table
	}
	if _, err := c.server(text); err != nil {
		return "", errInlineServers
	}
	return text, nil
}

var errInlineServers = errors.New("it writes mcp_servers inline; give each server a [mcp_servers.NAME] table")

func (c codexConfig) remove(text string, _ map[string]string) (string, error) {
	existing, err := c.server(text)
	if err != nil || existing == nil || !isServerCommand(existing.Command, existing.Args) {
		return text, err
	}
	rest := text
	for _, span := range slices.Backward(serverLines(text)) {
		rest = rest[:span.start] + rest[span.end:]
	}
	if !strings.HasSuffix(text, "\n") {
		rest = trimNewline(rest)
	}
	if left, err := c.server(rest); err != nil || left != nil {
		return "", errInlineServers
	}
	return rest, nil
}

type span struct{ start, end int }

// serverLines finds the lines that define undo's server, including the tables
// that Codex adds below it, each with one blank line above.
func serverLines(text string) []span {
	var spans []span
	var table []string
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		expression := parser.Expression()
		var key []string
		extent := expression.Raw
		for parts := expression.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			if expression.Kind != unstable.KeyValue {
				extent = parts.Node().Raw
			}
		}
		if expression.Kind == unstable.KeyValue {
			key = slices.Concat(table, key)
		} else {
			table = key
		}
		if len(key) < 2 || key[0] != "mcp_servers" || key[1] != serverName {
			continue
		}
		lines := span{strings.LastIndexByte(text[:extent.Offset], '\n') + 1, len(text)}
		end := int(extent.Offset + extent.Length)
		if i := strings.IndexByte(text[end:], '\n'); i >= 0 {
			lines.end = end + i + 1
		}
		if above := trimNewline(text[:lines.start]); expression.Kind != unstable.KeyValue && strings.HasSuffix(above, "\n") {
			lines.start = len(above)
		}
		spans = append(spans, lines)
	}
	return spans
}

func trimNewline(text string) string {
	if line, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}
