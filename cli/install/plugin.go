package install

import (
	_ "embed"
	"encoding/json"
	"errors"
	"strings"
)

//go:embed opencode.ts
var pluginSource string

// plugin is OpenCode's plugin file, which is undo's alone.
type plugin struct{}

const (
	pluginMark    = `// Written by "undo install opencode"`
	programPrefix = "const undo = "
)

func (p plugin) add(text string, undo program, _ map[string]string) (string, error) {
	if text != "" && !strings.HasPrefix(text, pluginMark) {
		return "", errors.New("it is a plugin that undo did not write")
	}
	if found, _ := p.inspect(text); found.program.runs() {
		undo = found.program
	}
	quoted, _ := json.Marshal(undo)
	source := strings.ReplaceAll(pluginSource, newlineOf(pluginSource), newlineOf(text))
	return strings.Replace(source, programPrefix+`"undo"`, programPrefix+string(quoted), 1), nil
}

func (plugin) remove(text string, _ map[string]string) (string, error) {
	if strings.HasPrefix(text, pluginMark) {
		return "", nil
	}
	return text, nil
}

func (plugin) inspect(text string) (wiring, error) {
	var found wiring
	if _, rest, ok := strings.Cut(text, programPrefix); ok && strings.HasPrefix(text, pluginMark) {
		return found, json.NewDecoder(strings.NewReader(rest)).Decode(&found.program)
	}
	return found, nil
}
