//go:build unix

package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/undo-engine/undo/turnlog/workspace"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// newHome makes a person's home directory with these folders in it.
func newHome(t *testing.T, dirs ...string) workspace.Home {
	user := workspace.Resolve(t.TempDir())
	for _, dir := range append(dirs, ".undo") {
		check(t, os.MkdirAll(filepath.Join(user, dir), 0o755))
	}
	return workspace.Home{Dir: user + "/.undo", User: user}
}

func project(home workspace.Home, name string) workspace.Workspace {
	return workspace.Workspace{Home: home, Root: home.User + "/" + name}
}

func TestFind(t *testing.T) {
	home := newHome(t, ".git", "plain/sub", "repo/.git", "repo/sub/deep", "repo/stored/sub", "repo/linked/sub")
	check(t, project(home, "repo/stored").CreateStoreDir(), workspace.Workspace{Home: home, Root: home.User}.CreateStoreDir(),
		os.WriteFile(home.User+"/repo/linked/.git", []byte("gitdir: elsewhere"), 0o644), os.Symlink("repo/sub", home.User+"/link"))
	for from, want := range map[string]string{
		"repo/sub/deep": "repo", "repo/deleted/too": "repo", "repo/stored/sub": "repo/stored", "repo/linked/sub": "repo/linked",
		"link/deep": "repo", "plain/sub": "plain/sub",
	} {
		if got, err := home.Find(home.User + "/" + from); err != nil || got != project(home, want) {
			t.Errorf("from %s: got %s, %v; want %s", from, got.Root, err, want)
		}
	}
	for _, wide := range []string{home.User, "/"} {
		if got, err := home.Find(wide); err != nil || got.Root != wide || !got.Unbounded() {
			t.Errorf("from %s: got %s, %v", wide, got.Root, err)
		}
	}
	for dir, cause := range map[string]string{".undo/stores": "undo's own directory", "repo/linked/.git": "not a directory"} {
		if _, err := home.At(home.User + "/" + dir); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("at %s: %v", dir, err)
		}
	}
}

func TestResolve(t *testing.T) {
	top := newHome(t, "real/sub", "Twin", "TWIN").User
	for link, target := range map[string]string{"link": "real/sub", "dangling": "link/new", "loop": "loop", "absolute": top + "/gone"} {
		check(t, os.Symlink(target, top+"/"+link))
	}
	for path, want := range map[string]string{
		"link": "real/sub", "link/a/b": "real/sub/a/b", "dangling": "real/sub/new", "absolute/f": "gone/f", "loop/f": "loop/f", "Twin": "Twin",
		"link/../sub": "real/sub", "link/../new": "real/new", "link/../sub/new/f": "real/sub/new/f",
	} {
		if got := workspace.Resolve(top + "/" + path); got != top+"/"+want {
			t.Errorf("%s resolves to %s, want %s", path, got, want)
		}
	}
	// Each step of this link triples what is left to follow.
	check(t, os.Symlink("bomb/../bomb/../bomb", top+"/bomb"))
	if got := workspace.Resolve(top + "/bomb"); got != top+"/bomb" {
		t.Errorf("a link into itself resolves to %s", got)
	}
}

func TestDefaultHome(t *testing.T) {
	user := newHome(t).User
	for _, c := range []struct{ home, undoHome, want string }{
		{user, "", user + "/.undo"}, {user, user + "/else/", user + "/else"}, {"", user, user}, {user, "relative", ""}, {"", "", ""},
	} {
		t.Setenv("HOME", c.home)
		t.Setenv("UNDO_HOME", c.undoHome)
		if got, err := workspace.DefaultHome(); got.Dir != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got.Dir, err)
		}
	}
}

func TestASessionStaysWithItsFirstWorkspace(t *testing.T) {
	const session = "../any/text"
	home := newHome(t)
	first, second := project(home, "first"), project(home, "second")
	check(t, first.CreateStoreDir(), second.CreateStoreDir(), first.Bind(session), second.Bind(session), home.PruneBindings())
	if got, bound := home.ForSession(session); !bound || got != first {
		t.Errorf("bound to %s", got.Root)
	}
	check(t, os.RemoveAll(first.StoreDir()), second.Bind(session))
	if got, bound := home.ForSession(session); !bound || got != second {
		t.Errorf("with the first store gone, bound to %s", got.Root)
	}
	bindings, _ := filepath.Glob(home.Dir + "/sessions/*")
	check(t, os.Chtimes(bindings[0], time.Time{}, time.Now().AddDate(-1, 0, 0)), home.PruneBindings())
	if _, bound := home.ForSession(session); bound {
		t.Error("a binding outlives a year")
	}
}

func TestListKeepsStoresThatHaveLostTheirRoot(t *testing.T) {
	home := newHome(t, "here")
	here, gone, nameless := project(home, "here"), project(home, "gone"), project(home, "nameless")
	check(t, here.CreateStoreDir(), gone.CreateStoreDir(), nameless.CreateStoreDir(), os.WriteFile(nameless.StoreDir()+"/root", []byte("/etc"), 0o600))
	got, err := home.List()
	if err != nil || len(got) != 3 || got[0].Root != "" || got[1].Root != gone.Root || !got[1].Missing || got[2].Root != here.Root || got[2].Missing {
		t.Errorf("got %+v, %v", got, err)
	}
}

func settingsFrom(t *testing.T, ws workspace.Workspace, text string) (workspace.Settings, error) {
	check(t, os.WriteFile(ws.Home.ConfigFile(), []byte(text), 0o600))
	return ws.Settings()
}

func TestSettingsInRisingPrecedence(t *testing.T) {
	const text = `max_turns = 1
list_files_per_turn = 1
max_file_size = "1.5 MiB"
exclude = ["~/a"]

[workspace."~/p/"]
max_turns = 3
exclude = ["~/p/b"]

[workspace."/other"]
debug = true
`
	ws := project(newHome(t), "p")
	check(t, ws.SetHostSettings([]string{"max_turns=2", "list_files_per_turn=2"}))
	want := workspace.Settings{MaxTurns: 3, ListFilesPerTurn: 2, MaxFileSize: 3 << 19, Exclude: []string{ws.Home.User + "/a", ws.Root + "/b"}}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n\t")} {
		if got, err := settingsFrom(t, ws, saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v from %q", got, err, saved)
		}
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	ws := project(newHome(t), "p")
	for text, cause := range map[string]string{
		"max_turn = 5": `unknown setting "max_turn"`, "max_turns = 0": "from 1 up", `max_turns = "5"`: "without quotes",
		"\nmax_turns: 5": "line 2", `debug = "yes"`: "true or false", `max_file_size = "1,5GB"`: `"1,5GB"`, "max_file_size = 0": "want a size",
		`exclude = "/a"`: "want a list", `exclude = ["*.log"]`: ".undoignore", "[workspace]\nmax_turns = 5": "/full/path",
		"[workspace.relative]": "/full/path", "\xff\xfed\x00": "UTF-8",
		"[workspace.\"~/p\"]\n[workspace.\"~/p/\"]": "same folder",
	} {
		_, err := settingsFrom(t, ws, text)
		if bad, ok := errors.AsType[*workspace.SettingsError](err); !ok || bad.File != ws.Home.ConfigFile() || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
	if err := ws.SetHostSettings([]string{"max_turns=-1"}); err == nil || ws.HasStore() {
		t.Errorf("a bad host setting gives %v", err)
	}
}
