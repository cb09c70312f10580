package fuzz_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/undo-engine/undo/cli/hooks"
)

// FuzzHookPayload checks that whatever an agent sends, the engine gets a
// request that it can act on, or nothing.
func FuzzHookPayload(f *testing.F) {
	captured, _ := filepath.Glob("../cli/hooks/testdata/*.json")
	if len(captured) == 0 {
		f.Fatal("found no captured payloads")
	}
	for _, file := range captured {
		payload, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(payload)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, agent := range []string{"claude", "codex", "gemini", "opencode"} {
			event, err := hooks.Parse(agent, payload, dir)
			if err != nil || event.Kind == hooks.Ignore || event.Kind == hooks.Foreign {
				continue
			}
			isCall := event.Kind == hooks.ToolBegin || event.Kind == hooks.ToolEnd
			if event.Session == "" || !filepath.IsAbs(event.Dir) || isCall && event.Call == "" {
				t.Fatalf("%s: incomplete event %+v", agent, event)
			}
			for _, path := range event.Paths {
				if !filepath.IsAbs(path) || path != filepath.Clean(path) || strings.ContainsRune(path, 0) {
					t.Fatalf("%s: bad path %q", agent, path)
				}
			}
		}
	})
}

// FuzzPatchPaths checks that a patch names its files, whatever they hold.
func FuzzPatchPaths(f *testing.F) {
	f.Add("a.txt", "*** Delete File: b.txt\n*** End Patch")
	f.Add("dir/with space: and colon", "\r\n*** Move to: c\n")
	f.Fuzz(func(t *testing.T, path, content string) {
		for _, found := range hooks.PatchPaths(content) {
			if found == "" || strings.Contains(found, "\n") || !strings.Contains(content, found) {
				t.Fatalf("made up the path %q", found)
			}
		}
		if path == "" || path != strings.TrimSpace(path) || strings.Contains(path, "\n") {
			return // the format cannot spell it
		}
		marked := func(mark string) string { return mark + strings.ReplaceAll(content, "\n", "\n"+mark) + "\n" }
		patch := "*** Begin Patch\n*** Add File: " + path + "\n" + marked("+") +
			"*** Update File: old\n*** Move to: " + path + "\n@@\n" + marked(" ") + marked("-") +
			"*** Delete File: " + path + "\n*** End Patch\n"
		if got, want := hooks.PatchPaths(patch), []string{path, "old", path, path}; !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
