//go:build linux

package faults

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

func (s *site) storeDir() string {
	s.Helper()
	dirs, _ := filepath.Glob(filepath.Join(s.home, "stores", "*"))
	if len(dirs) != 1 {
		s.Fatalf("want one store, found %q", dirs)
	}
	return dirs[0]
}

// layers reads the names of the store's layers from its manifest.
func (s *site) layers() (sealed []string, active string) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.storeDir(), "CURRENT"))
	must(s.T, err)
	var manifest struct {
		Sealed []int
		Active int
	}
	must(s.T, json.NewDecoder(bytes.NewReader(text)).Decode(&manifest))
	for _, number := range manifest.Sealed {
		sealed = append(sealed, fmt.Sprintf("layer-%06d", number))
	}
	return sealed, fmt.Sprintf("layer-%06d", manifest.Active)
}

// expectTidyStore checks that the store holds only what it names, for its owner alone.
func (s *site) expectTidyStore() {
	s.Helper()
	sealed, active := s.layers()
	entries, err := os.ReadDir(s.storeDir())
	must(s.T, err)
	for _, entry := range entries {
		if !slices.Contains(append(sealed, active, "CURRENT", "root", "statcache", "damaged"), entry.Name()) {
			s.Fatalf("%q is left in the store", entry.Name())
		}
	}
	must(s.T, filepath.Walk(s.home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() && info.Mode().Perm() != 0o700 {
			s.Fatalf("%q has the mode %v", path, info.Mode())
		}
		return err
	}))
}

// storeSize counts the blocks that the store takes.
func (s *site) storeSize() (bytes int64) {
	must(s.T, filepath.Walk(s.storeDir(), func(_ string, info os.FileInfo, err error) error {
		if err == nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return err
	}))
	return bytes
}
