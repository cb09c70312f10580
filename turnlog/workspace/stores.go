package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/undo-engine/undo/cas/durable"
	"github.com/undo-engine/undo/cas/space"
)

// rootFile, in a store's directory, holds the path of its workspace.
const rootFile = "root"

// Listing describes one store.
type Listing struct {
	// Root is empty if the store has lost the name of its workspace.
	Root     string    `json:"root"`
	Store    string    `json:"store"`
	Bytes    int64     `json:"bytes"`
	LastUsed time.Time `json:"last_used"`
	// Missing is set if the root is gone: moved or deleted.
	Missing bool `json:"missing,omitempty"`
}

// List describes every store, by root.
func (h Home) List() ([]Listing, error) {
	entries, err := os.ReadDir(h.storesDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listings := make([]Listing, 0, len(entries))
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		listing := Listing{Store: filepath.Join(h.storesDir(), entry.Name())}
		// A damaged store is still listed, so that its space is accounted for.
		root, _ := os.ReadFile(filepath.Join(listing.Store, rootFile))
		if fileNameFor(string(root)) == entry.Name() {
			listing.Root = string(root)
		}
		listing.Missing = !exists(listing.Root)
		listing.Bytes, listing.LastUsed = space.Used(listing.Store)
		listings = append(listings, listing)
	}
	slices.SortFunc(listings, func(a, b Listing) int { return cmp.Compare(a.Root, b.Root) })
	return listings, nil
}

// CreateStoreDir makes sure that the store's directory exists and names its
// workspace.
func (w Workspace) CreateStoreDir() error {
	file := filepath.Join(w.StoreDir(), rootFile)
	if root, err := os.ReadFile(file); err == nil && string(root) == w.Root {
		return nil
	}
	if err := durable.MkdirAll(w.StoreDir()); err != nil {
		return err
	}
	return durable.Replace(file, []byte(w.Root))
}

// RunFile is the path of a file that coordinates the workspace's processes,
// such as "lock". These lie outside the store, which can then be moved or
// removed under its lock.
func (w Workspace) RunFile(kind string) string {
	return filepath.Join(w.Home.Dir, "run", fileNameFor(w.Root)+"."+kind)
}
