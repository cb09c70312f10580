package fuzz_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// TestImportsFollowTheLayers holds every Go file, for whichever system, to the
// order in docs/architecture.md.
func TestImportsFollowTheLayers(t *testing.T) {
	layers := []string{"cas", "objects", "refs", "turnlog", "cli", "bench", "fuzz"}
	layerOf := func(name string) int {
		top, _, _ := strings.Cut(name, "/")
		return slices.Index(layers, top)
	}
	checked := 0
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "node_modules" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path.Join("..", name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		if layerOf(name) < 0 {
			t.Errorf("%s is in none of %v", name, layers)
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if own, ok := strings.CutPrefix(imported, "github.com/undo-engine/undo/"); ok {
				if checked++; layerOf(own) > layerOf(name) {
					t.Errorf("%s imports %s, which comes after it", name, own)
				}
			}
			// The reader written from the format's manual has to open a store by itself.
			if strings.Contains(imported, "/badger/") && path.Dir(name) != "cas" && path.Dir(name) != "fuzz/format" {
				t.Errorf("%s imports Badger, which only cas may see", name)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
