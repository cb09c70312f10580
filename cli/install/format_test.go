package install

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

func sample() settings {
	return settings{agent: "gemini", comments: true, servers: []string{"mcpServers"}, events: events(5, "Begin", "End")}
}

// roundTrip checks that adding is idempotent and that removing undoes it.
func roundTrip(t *testing.T, f format, text string) (added string) {
	t.Helper()
	const undo = "/no where/it's/undo"
	blanks := map[string]string{}
	added, err := f.add(text, undo, blanks)
	if err != nil || added == text {
		t.Fatalf("add to %q: %v", text, err)
	}
	if again, err := f.add(added, undo, blanks); err != nil || again != added {
		t.Fatalf("a second add changed\n%s\nto\n%s\n%v", added, again, err)
	}
	if strings.Contains(text, "\r\n") && strings.Count(added, "\n")-strings.Count(added, "\r\n") != strings.Count(text, "\n")-strings.Count(text, "\r\n") {
		t.Fatalf("line endings are mixed in %q", added)
	}
	if removed, err := f.remove(added, blanks); err != nil || removed != text {
		t.Fatalf("want %q\n got %q\nfrom %s\n%v", text, removed, added, err)
	}
	return added
}

func TestJSONIsLaidOutLikeItsFile(t *testing.T) {
	f := settings{servers: []string{"mcpServers"}, comments: true}
	got, err := f.add("{\n\t\"theme\": \"dark\" // mine\n}\n", "undo", map[string]string{})
	want := "{\n\t\"theme\": \"dark\", // mine\n\t\"mcpServers\": {\n\t\t\"undo\": {\n\t\t\t\"command\": \"undo\",\n" +
		"\t\t\t\"args\": [\n\t\t\t\t\"mcp\"\n\t\t\t]\n\t\t}\n\t}\n}\n"
	if err != nil || got != want {
		t.Fatalf("got %s\n%v", got, err)
	}
}

func TestJSONKeepsItsBytes(t *testing.T) {
	for _, text := range []string{
		"", " \r\n", "{}", "{\n}\n", "{ /* nothing */ }", "// top\n{\n  // inside\n}\n// bottom",
		`{"hooks":{},"mcpServers":{ }}`, `{"hooks":{"Begin":[]}}`, `{"a":1,}`, `{"big":12345678901234567890.10,"s":"\u00e9<"}`,
		`{"hooks":{"Begin":[]},"hooks":{"End":[{"hooks":[{"command":"lint"}]}]}}`,
	} {
		roundTrip(t, sample(), text)
	}
}

func TestJSONKeepsAnySpacingAndComments(t *testing.T) {
	const tokens = `{ "b" : 1 , "hooks" : { "Begin" : [ { "hooks" : [ { "command" : "lint" } ] } ] , "End" : [ ] } , "mcpServers" : { } , "a" : [ 2 , ] , }`
	gaps := []string{"", "", " ", "\n", "\n\n  ", "\r\n\t", " // c\n", "/* c */", " /* c */ ", "\n  // c\n  "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text strings.Builder
		for token := range strings.FieldsSeq(tokens[:len(tokens)-3] + []string{"}", ", }"}[random.IntN(2)]) {
			text.WriteString(gaps[random.IntN(len(gaps))] + token)
		}
		added := roundTrip(t, sample(), text.String())
		if found, err := sample().inspect(added); err != nil || found.program != "/no where/it's/undo" || len(found.lacks) > 0 {
			t.Fatalf("%+v, %v in %s", found, err, added)
		}
	}
}

func TestRemoveKeepsWhatWasAddedSince(t *testing.T) {
	const text = `{"hooks": {"Begin": [
		// about undo
		{"hooks": [{"command": "undo hook gemini || true"}]}, {"hooks": [{"command": "lint"}]}],
	"End": [{"hooks": [{"command": "fmt"}, {"command": "~/bin/undo hook gemini"}, {"command": "echo undo hook gemini"}]}]},
	"mcpServers": {"undo": {"command": "undo", "args": ["mcp"]}, "db": {}}}`
	removed, err := sample().remove(text, nil)
	if err != nil || !strings.Contains(removed, "// about undo") {
		t.Fatalf("%s\n%v", removed, err)
	}
	const want = `{"hooks": {"Begin": [{"hooks": [{"command": "lint"}]}],
	"End": [{"hooks": [{"command": "fmt"}, {"command": "echo undo hook gemini"}]}]}, "mcpServers": {"db": {}}}`
	if !reflect.DeepEqual(decode(t, removed), decode(t, want)) {
		t.Fatalf("got %s", removed)
	}
}

func decode(t *testing.T, text string) (value any) {
	t.Helper()
	standard, err := hujson.Standardize([]byte(text))
	if err == nil {
		err = json.Unmarshal(standard, &value)
	}
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestTOMLKeepsItsBytes(t *testing.T) {
	for _, text := range []string{
		"", "\n", "# only a comment", "model = 'x'", "a = 1\r\n\r\n[b] # c\r\nd = 2\r\n", "a = 1\n\n\n",
		"[mcp_servers.db]\ncommand = 'db'\n", "mcp_servers.db.command = 'db'\n",
		"text = '''\n[mcp_servers.undo]\ncommand = 'undo'\n'''\n",
	} {
		roundTrip(t, codexConfig{}, text)
	}
}

func TestTOMLRemovesWhatCodexAddedToTheServer(t *testing.T) {
	const text = "a = 1\n\n[mcp_servers.\"undo\"]\ncommand = 'undo'\nargs = [\n  'mcp',\n]\n\n# mine\n[b]\nc = 1\n\n[mcp_servers.undo.tools.undo]\napproval_mode = 'approve'\n"
	if got, err := (codexConfig{}).remove(text, nil); err != nil || got != "a = 1\n\n# mine\n[b]\nc = 1\n" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestPluginRoundTrip(t *testing.T) {
	if found, err := (plugin{}).inspect(roundTrip(t, plugin{}, "")); err != nil || found.program != "/no where/it's/undo" {
		t.Fatalf("%+v, %v", found, err)
	}
}
