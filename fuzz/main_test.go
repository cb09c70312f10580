package fuzz_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
)

// TestMain bounds the shrinking of each new input. Where goroutines make coverage
// vary from run to run it never settles, and would take Go's default of a minute.
func TestMain(m *testing.M) {
	if err := flag.Set("test.fuzzminimizetime", "100x"); err != nil {
		panic(err)
	}
	m.Run()
}

func smallWorkspace(f *testing.F) string {
	root := workspace.Resolve(f.TempDir())
	if err := errors.Join(os.Mkdir(filepath.Join(root, "d"), 0o755), os.WriteFile(filepath.Join(root, "d", "f"), []byte("f"), 0o644)); err != nil {
		f.Fatal(err)
	}
	return root
}

// writeAfresh does not truncate, which makes ext4 flush the file on close.
func writeAfresh(t *testing.T, file string, data []byte) {
	if err := errors.Join(os.RemoveAll(file), os.WriteFile(file, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// serveHere runs a resident in this process until the test ends, so that its
// panic is the test's, and returns a client of it.
func serveHere(t testing.TB, ws workspace.Workspace, options turnlog.Options) turnlog.Service {
	served := make(chan error, 1)
	go func() { served <- resident.Serve(t.Context(), ws, options) }()
	t.Cleanup(func() {
		if err := <-served; err != nil && !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
	for ; len(served) == 0; time.Sleep(time.Millisecond) {
		if service, err := resident.Connect(t.Context(), ws, resident.Options{Only: true}); err == nil {
			t.Cleanup(func() { _ = service.Close() })
			return service
		}
	}
	t.Fatal("the resident ended before it was ready")
	return nil
}
