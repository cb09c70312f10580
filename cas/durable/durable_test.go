package durable_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/undo-engine/undo/cas/durable"
)

func TestReplaceLeavesNoTemporaryFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	if err := durable.MkdirAll(filepath.Join(dir, "occupied", "inner")); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"the old content", "new"} {
		err := durable.Replace(filepath.Join(dir, "file"), []byte(content))
		if got, _ := os.ReadFile(filepath.Join(dir, "file")); err != nil || string(got) != content {
			t.Fatalf("%q after writing %q: %v", got, content, err)
		}
	}
	err := durable.Replace(filepath.Join(dir, "occupied"), nil)
	if entries, _ := os.ReadDir(dir); err == nil || len(entries) != 2 {
		t.Fatalf("replacing a directory gives %v, and leaves %v", err, entries)
	}
}
