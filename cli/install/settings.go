package install

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// serverName is undo's name among an agent's MCP servers.
const serverName = "undo"

var errNameTaken = errors.New(`it has another MCP server named "undo"`)

// settings is a JSON file that takes hooks, the MCP server or both.
type settings struct {
	agent string
	// events get a hook each. The first is the prompt's.
	events []event
	// servers is the path of the object that lists MCP servers, if it is here.
	servers []string
	// comments is set if the agent allows them. The others ignore such a file.
	comments bool
	// onlyKeys, if set, are all the top-level keys that the agent accepts.
	onlyKeys []string
}

type event struct {
	name string
	// timeout is in the agent's own unit.
	timeout int
}

type hookGroup struct {
	Hooks []hook `json:"hooks"`
}

type hook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// blankFile is the key, among a file's blanks, of one that held only space.
const blankFile = "(file)"

func (s settings) add(text string, undo program, blanks map[string]string) (string, error) {
	fresh := strings.TrimSpace(text) == ""
	if fresh {
		blanks[blankFile], text = text, "{}"+newlineOf(text)
	}
	file, err := parseJSON(text, blanks)
	if err != nil {
		return "", err
	}
	if err := s.checkReadable(file); err != nil {
		return "", err
	}
	top := file.top()
	top.made = fresh
	for i, event := range s.events {
		if err := s.addHook(top, event, undo.hookCommand(s.agent, i == 0)); err != nil {
			return "", err
		}
	}
	if s.servers != nil {
		if err := s.addServer(top, undo); err != nil {
			return "", err
		}
	}
	return file.String(), nil
}

// checkReadable refuses a file that the agent would pass over, hooks and all.
func (s settings) checkReadable(file *jsonFile) error {
	if !s.comments && !file.root.IsStandard() {
		return errors.New("it has a comment or a trailing comma, so the agent ignores the whole file")
	}
	items, _ := file.top().items()
	for _, item := range items {
		if s.onlyKeys != nil && !slices.Contains(s.onlyKeys, item.key) {
			return fmt.Errorf("it has the key %q, so the agent ignores the whole file", item.key)
		}
	}
	return nil
}

// addHook appends, since Codex remembers an approved hook by its position.
func (s settings) addHook(top node, event event, command string) error {
	events, err := top.object("hooks")
	if err != nil {
		return err
	}
	groups, err := events.array(event.name)
	if err != nil {
		return err
	}
	for _, group := range groups.elements() {
		// A hook behind a matcher sees only some tools, so it does not count.
		if own, ok := s.ownHook(group); ok && strings.Trim(group.text("matcher"), ".*") == "" {
			if !programOf(own.text("command")).runs() {
				setText(own, "command", command)
			}
			return nil
		}
	}
	groups.add("", hookGroup{[]hook{{Type: "command", Command: command, Timeout: event.timeout}}})
	return nil
}

func (s settings) addServer(top node, undo program) error {
	servers, err := top.object(s.servers...)
	if err != nil {
		return err
	}
	existing, ok := servers.find(serverName)
	switch {
	case !ok:
		servers.add(serverName, server{Command: string(undo), Args: []string{"mcp"}})
	case !isOwnServer(existing):
		return errNameTaken
	case !program(existing.text("command")).runs():
		setText(existing, "command", string(undo))
	}
	return nil
}

func setText(object node, key, text string) {
	if member, ok := object.find(key); ok {
		member.value.Value = hujson.String(text)
	}
}

func (s settings) ownHook(group node) (node, bool) {
	if hooks, ok := group.find("hooks"); ok {
		for _, hook := range hooks.elements() {
			if isHookCommand(hook.text("command"), s.agent) {
				return hook, true
			}
		}
	}
	return node{}, false
}

func isOwnServer(server node) bool {
	var args []string
	if list, ok := server.find("args"); ok {
		for _, arg := range list.elements() {
			args = append(args, arg.text())
		}
	}
	return isServerCommand(server.text("command"), args)
}

func (s settings) remove(text string, blanks map[string]string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return text, nil
	}
	file, err := parseJSON(text, blanks)
	if err != nil {
		return "", err
	}
	top := file.top()
	if servers, ok := top.find(s.servers...); ok && s.servers != nil {
		if server, ok := servers.find(serverName); ok && isOwnServer(server) {
			servers.remove(server)
			top.prune(s.servers...)
		}
	}
	for _, event := range slices.Backward(s.events) {
		for s.removeHook(top, event.name) {
			top.prune("hooks", event.name)
		}
	}
	if file.String() != text && top.vacated() && file.root.IsStandard() {
		return blanks[blankFile], nil
	}
	return file.String(), nil
}

// removeHook removes one of undo's hooks from an event, if it has any.
func (s settings) removeHook(top node, event string) bool {
	groups, ok := top.find("hooks", event)
	if !ok {
		return false
	}
	for _, group := range groups.elements() {
		if own, ok := s.ownHook(group); ok {
			hooks, _ := group.find("hooks")
			hooks.remove(own)
			if hooks.vacated() {
				groups.remove(group)
			}
			return true
		}
	}
	return false
}

func (s settings) inspect(text string) (wiring, error) {
	if strings.TrimSpace(text) == "" {
		return wiring{}, nil
	}
	file, err := parseJSON(text, nil)
	if err == nil {
		err = s.checkReadable(file)
	}
	if err != nil {
		return wiring{}, err
	}
	top := file.top()
	var found wiring
	for _, event := range s.events {
		if own, ok := s.hookOn(top, event.name); ok {
			found.program = programOf(own.text("command"))
		} else {
			found.lacks = append(found.lacks, event.name)
		}
	}
	if top.text("disableAllHooks") == "true" {
		found.disabledBy = "disableAllHooks"
	}
	if top.text("hooksConfig", "enabled") == "false" {
		found.disabledBy = "hooksConfig.enabled"
	}
	return found, nil
}

func (s settings) hookOn(top node, event string) (node, bool) {
	if groups, ok := top.find("hooks", event); ok {
		for _, group := range groups.elements() {
			if own, ok := s.ownHook(group); ok {
				return own, true
			}
		}
	}
	return node{}, false
}
