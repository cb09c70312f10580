package cas

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4/table"
)

// Recheck looks for damage that has come since the store was opened, which open
// files and caches would hide. A process that stays open calls it before each
// operation. It reads the small active layer, and only stats the others.
func (s *Store) Recheck() error {
	s.packs.clear()
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.manifest.Format == 0 || s.manifest.salvaged {
		return nil
	}
	if m, err := decodeManifest(s.dir); err != nil {
		return err
	} else if m.Format == 0 {
		return damaged("its files are missing")
	}
	for _, l := range s.sealed {
		for _, path := range l.tablePaths() {
			if _, err := os.Lstat(path); err != nil {
				return damaged("%s has lost %s", l, filepath.Base(path))
			}
		}
	}
	if s.active == nil {
		return nil
	}
	if files, err := listBadgerFiles(s.active.dir); err != nil {
		return err
	} else if s.active.writable && len(files.logs) == 0 {
		return damaged("%s has lost its log", s.active)
	}
	return s.active.checkTables()
}

// Verify reads every block of every layer, and checks that the files on disk
// would open as the store that is open now.
func (s *Store) Verify() error {
	err := s.Recheck()
	for _, l := range s.layers() {
		err = errors.Join(err, l.verify())
	}
	return err
}

func (l *layer) verify() (err error) {
	// A log that becomes a table between two looks seems lost, but only once.
	for range 2 {
		var files badgerFiles
		if files, err = listBadgerFiles(l.dir); err == nil {
			_, err = files.inspect(true)
		}
		if err == nil {
			return checkKeyRegistry(l.dir)
		}
	}
	return err
}

// checkTables must precede any copy of all that a layer holds, since Badger ends
// an iteration at a damaged block without a word.
func (l *layer) checkTables() error {
	for _, path := range l.tablePaths() {
		if _, err := checkTable(path, true); err != nil {
			return err
		}
	}
	return nil
}

func (l *layer) tablePaths() (paths []string) {
	for _, info := range l.db.Tables() {
		paths = append(paths, table.NewFilename(info.ID, l.dir))
	}
	return paths
}
