package fuzz_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/undo-engine/undo/turnlog/worktree"
)

type noMeter struct{}

func (noMeter) Stage(string, int) {}
func (noMeter) Add(int)           {}

// The input is a cache less its checksum, which would stop nearly every mutant.
func FuzzStatCache(f *testing.F) {
	root, file := smallWorkspace(f), filepath.Join(f.TempDir(), "statcache")
	options := worktree.ScanOptions{Policy: worktree.Policy{MaxFileSize: 9, MaxFiles: 9, MaxBytes: 9}, Sink: worktree.HashOnly{}, Meter: noMeter{}}
	first := worktree.New(root)
	scan, err := first.Scan(f.Context(), options)
	if err != nil {
		f.Fatal(err)
	}
	first.Accept(scan)
	err = first.SaveStatCache(file, "epoch")
	saved, readErr := os.ReadFile(file)
	if err = errors.Join(err, readErr); err != nil {
		f.Fatal(err)
	}
	genuine := saved[:len(saved)-8]
	f.Add(genuine)
	f.Fuzz(func(t *testing.T, body []byte) {
		data := binary.BigEndian.AppendUint64(slices.Clone(body), xxhash.Sum64(body))
		writeAfresh(t, file, data)
		tree := worktree.New(root)
		tree.Resume(worktree.ReadStatCache(file), "epoch")
		if err := tree.SaveStatCache(file, "epoch"); err != nil {
			t.Fatal(err)
		}
		// A cache that was refused is not written again.
		if again, err := os.ReadFile(file); !bytes.Equal(again, data) && (err == nil || bytes.Equal(body, genuine)) {
			t.Fatalf("%x encodes as %x", data, again)
		}
		if _, err := tree.Scan(t.Context(), options); err != nil {
			t.Fatal(err)
		}
	})
}
