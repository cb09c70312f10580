package cas

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/table"
)

// trustFor is how long unchanged stats vouch for the active layer. A failing
// disk changes none.
const trustFor = time.Minute

// Recheck looks for damage that has come since the store was opened, which open
// files and caches would hide. A process that stays open calls it before each
// operation. Mostly it costs a stat of each table.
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
	for _, l := range s.layers() {
		if err := l.recheck(l == s.active); err != nil {
			return err
		}
	}
	return nil
}

// checkup is how a layer's files looked when they last passed a check.
type checkup struct {
	at    time.Time
	stats map[string]fs.FileInfo
}

func (c *checkup) holds() bool {
	for path, then := range c.stats {
		now, err := os.Lstat(path)
		// Every commit moves the time of a log.
		if err != nil || now.Size() != then.Size() || !now.ModTime().Equal(then.ModTime()) && filepath.Ext(path) != logSuffix {
			return false
		}
	}
	return true
}

func (l *layer) recheck(active bool) error {
	if last := l.checkup.Load(); last != nil && last.holds() && (!active || time.Since(last.at) < trustFor) {
		return nil
	}
	files, err := listBadgerFiles(l.dir)
	if err != nil {
		return err
	}
	now, hasLog := &checkup{time.Now(), make(map[string]fs.FileInfo)}, false
	for _, path := range slices.Concat([]string{l.dir, filepath.Join(l.dir, badger.ManifestFilename)}, slices.Collect(maps.Values(files.tables)), files.logs) {
		if info, err := os.Lstat(path); err == nil {
			now.stats[path], hasLog = info, hasLog || filepath.Ext(path) == logSuffix && info.Size() == openLogSize
		}
	}
	// A commit to a deleted log would be lost, and one to a cut log fatal.
	if active && l.writable && !hasLog {
		return damaged("%s has lost its log", l)
	}
	if err := l.checkTables(active); err != nil {
		return err
	}
	l.checkup.Store(now)
	return nil
}

// checkTables, of every block, must precede a copy of all that a layer holds:
// Badger ends an iteration at a damaged block without a word.
func (l *layer) checkTables(everyBlock bool) error {
	listed, err := readBadgerManifest(l.dir)
	if err != nil {
		return err
	}
	if len(listed.Tables) < l.tablesAtOpen {
		return damaged("the manifest of %s has lost tables", l)
	}
	for id := range listed.Tables {
		if _, err := checkTable(table.NewFilename(id, l.dir), everyBlock); err != nil {
			return err
		}
	}
	return nil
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
