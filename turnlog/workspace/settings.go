package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/pelletier/go-toml/v2"

	"github.com/undo-engine/undo/cas/durable"
)

// Settings tune one workspace. In rising precedence they come from the
// defaults, the top of config.toml, the agent host, and the file's table
// [workspace."/path/to/root"].
type Settings struct {
	// MaxTurns is how many counted turns the store keeps.
	MaxTurns int
	// MaxFileSize is the size of the largest covered file.
	MaxFileSize int64
	// ListFilesPerTurn is how many paths a listing shows for each turn.
	ListFilesPerTurn int
	// OnlyToolWrites records the paths that tools name and nothing else.
	OnlyToolWrites bool
	// Exclude holds absolute paths that are never recorded.
	Exclude []string
	// Debug logs each operation and its duration.
	Debug bool
}

// SettingsError is a settings file that cannot be used.
type SettingsError struct {
	File string
	Err  error
}

func (e *SettingsError) Error() string { return fmt.Sprintf("%s: %v", e.File, e.Err) }
func (e *SettingsError) Unwrap() error { return e.Err }

const settingNames = "max_turns, max_file_size, list_files_per_turn, only_tool_writes, exclude and debug"

// ConfigFile is the path of the settings file.
func (h Home) ConfigFile() string { return filepath.Join(h.Dir, "config.toml") }

func (w Workspace) hostSettingsFile() string { return filepath.Join(w.StoreDir(), "host.toml") }

// Settings reads the workspace's settings. Any error is a [*SettingsError].
func (w Workspace) Settings() (Settings, error) {
	settings := Settings{MaxTurns: 300, MaxFileSize: 512 << 20, ListFilesPerTurn: 10}
	configFile, hostFile := w.Home.ConfigFile(), w.hostSettingsFile()

	config, err := readTable(configFile)
	if err != nil {
		return Settings{}, &SettingsError{configFile, err}
	}
	own, err := w.takeOwnTable(config)
	if err != nil {
		return Settings{}, &SettingsError{configFile, err}
	}
	host, err := readTable(hostFile)
	if err != nil {
		return Settings{}, &SettingsError{hostFile, err}
	}
	for _, source := range []struct {
		file  string
		table table
	}{{configFile, config}, {hostFile, host}, {configFile, own}} {
		if err := settings.apply(source.table, w.Home); err != nil {
			return Settings{}, &SettingsError{source.file, err}
		}
	}
	return settings, nil
}

// SetHostSettings replaces the settings that an agent host keeps for this
// workspace. Each is a line of TOML, "key=value".
func (w Workspace) SetHostSettings(assignments []string) error {
	text := []byte(strings.Join(assignments, "\n") + "\n")
	parsed, err := parseTable(text)
	if err == nil {
		err = new(Settings).apply(parsed, w.Home)
	}
	if err != nil {
		return &SettingsError{"--set", err}
	}
	if old, err := os.ReadFile(w.hostSettingsFile()); err == nil && bytes.Equal(old, text) {
		return nil
	}
	if err := w.CreateStoreDir(); err != nil {
		return err
	}
	return durable.Replace(w.hostSettingsFile(), text)
}

type table = map[string]any

func readTable(file string) (table, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parseTable(text)
}

func parseTable(text []byte) (table, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("this is not UTF-8 text (UTF-16, perhaps); save it as UTF-8")
	}
	var parsed table
	err := toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &parsed)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return parsed, err
}

// takeOwnTable removes the per-workspace tables from config and returns this
// workspace's.
func (w Workspace) takeOwnTable(config table) (own table, err error) {
	const shape = `write a workspace's settings under [workspace."/full/path"]`
	tables, ok := config["workspace"].(table)
	if !ok && config["workspace"] != nil {
		return nil, errors.New(shape)
	}
	delete(config, "workspace")
	for root, value := range tables {
		path, isAbs := w.Home.expand(root)
		values, isTable := value.(table)
		if !isAbs || !isTable {
			return nil, fmt.Errorf("workspace.%q: %s", root, shape)
		}
		if path == w.Root && own != nil {
			return nil, fmt.Errorf("two tables are for the same folder, %q; make them one", path)
		} else if path == w.Root {
			own = values
		}
	}
	return own, nil
}

// expand resolves a path from a settings file, where it may start with "~/".
func (h Home) expand(path string) (resolved string, isAbs bool) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok && h.User != "" {
		path = filepath.Join(h.User, rest)
	}
	return Resolve(path), filepath.IsAbs(path)
}

func (s *Settings) apply(values table, home Home) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		var err error
		switch value := values[name]; name {
		case "max_turns":
			s.MaxTurns, err = asCount(value, 1)
		case "list_files_per_turn":
			s.ListFilesPerTurn, err = asCount(value, 0)
		case "max_file_size":
			s.MaxFileSize, err = ParseSize(fmt.Sprint(value))
		case "only_tool_writes":
			s.OnlyToolWrites, err = asBool(value)
		case "debug":
			s.Debug, err = asBool(value)
		case "exclude":
			err = s.exclude(value, home)
		default:
			return fmt.Errorf("unknown setting %q; the settings are %s", name, settingNames)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *Settings) exclude(value any, home Home) error {
	list, ok := value.([]any)
	if !ok {
		return errors.New(`want a list, such as ["/full/path"]`)
	}
	for _, item := range list {
		path, isAbs := home.expand(fmt.Sprint(item))
		if !isAbs {
			return fmt.Errorf("want a full path, not %q; patterns go in .undoignore", fmt.Sprint(item))
		}
		s.Exclude = append(s.Exclude, path)
	}
	return nil
}

func asCount(value any, least int64) (int, error) {
	count, ok := value.(int64)
	if !ok || count < least || count > math.MaxInt32 {
		return 0, fmt.Errorf("want a whole number from %d up, without quotes, not %#v", least, value)
	}
	return int(count), nil
}

func asBool(value any) (bool, error) {
	on, ok := value.(bool)
	if !ok {
		return false, fmt.Errorf("want true or false, without quotes, not %#v", value)
	}
	return on, nil
}

// ParseSize reads a number of bytes, such as "1048576", "500MB" or "2 GiB".
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(strings.TrimSpace(text))
	// A comma is a decimal point to some, and "1,5GB" must not become 15GB.
	if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, fmt.Errorf(`want a size such as "500MB" or "1.5GiB", not %q`, text)
	}
	return int64(size), nil
}
