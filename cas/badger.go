package cas

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/ristretto/v2/z"
)

const (
	// memTableSize must never be lowered: Badger exits if it has to replay a
	// larger memtable than it is configured for.
	memTableSize = 8 << 20
	// maxValue keeps every value out of Badger's value log, which cannot be
	// checked and is cut off at the first damage.
	maxValue = 1 << 20
)

func badgerOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).WithLogger(nil).
		WithSyncWrites(true).      // DB.Sync would miss a memtable that has just been rotated
		WithBypassLockGuard(true). // the caller holds a lock that can be waited for
		WithNumCompactors(0).WithNumLevelZeroTablesStall(1 << 30).
		WithChecksumVerificationMode(options.OnBlockRead). // safe only because nothing compacts
		WithMemTableSize(memTableSize).WithValueThreshold(maxValue).WithValueLogFileSize(1 << 20).
		WithCompression(options.None).WithBlockCacheSize(0).
		WithDetectConflicts(false).WithMetricsEnabled(false)
}

// badgerFiles is what a look at a database's directory finds.
type badgerFiles struct {
	tables map[uint64]string
	// logs are write-ahead logs, which only a killed writer leaves.
	logs []string
	// disposable files hold nothing, and a half-made one keeps Badger from opening.
	disposable []string
}

func listBadgerFiles(dir string) (badgerFiles, error) {
	entries, err := os.ReadDir(dir)
	files := badgerFiles{tables: make(map[uint64]string)}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if id, isTable := table.ParseFileID(path); isTable {
			files.tables[id] = path
			continue
		}
		switch filepath.Ext(path) {
		case ".vlog":
			files.disposable = append(files.disposable, path)
		case ".mem":
			if info, err := entry.Info(); err == nil && info.Size() == 0 {
				files.disposable = append(files.disposable, path)
			} else {
				files.logs = append(files.logs, path)
			}
		}
	}
	return files, err
}

func (f badgerFiles) dispose() (err error) {
	for _, path := range f.disposable {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// inspect makes sure that Badger can open a database without harm, and returns
// its number of tables. Left alone, Badger deletes the tables that a cut
// manifest has lost, passes over others, and panics on some in a goroutine of
// its own.
func (f badgerFiles) inspect(dir string, everyBlock bool) (tables int, err error) {
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, damaged("%s has no manifest", filepath.Base(dir))
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	listed, _, err := badger.ReplayManifestFile(file, 0, badgerOptions(dir))
	if err != nil {
		return 0, damaged("the manifest of %s cannot be read", filepath.Base(dir))
	}
	// A writer that was killed while it turned a log into a table leaves both.
	if len(f.tables) > len(listed.Tables)+min(len(f.logs), 1) {
		return 0, damaged("the manifest of %s has lost tables", filepath.Base(dir))
	}
	for id := range listed.Tables {
		if err := checkTable(table.NewFilename(id, dir), everyBlock); err != nil {
			return 0, err
		}
	}
	return len(listed.Tables), nil
}

func checkTable(path string, everyBlock bool) error {
	return withTable(path, options.OnBlockRead, func(t *table.Table) error {
		if everyBlock {
			return t.VerifyChecksum()
		}
		return nil
	})
}

// withTable opens one table by itself, where a panic can be caught.
func withTable(path string, check options.ChecksumVerificationMode, use func(*table.Table) error) (err error) {
	name := filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
	defer catchDamage(name, &err)
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return damaged("%s is missing or empty", name)
	}
	mapped, err := z.OpenMmapFile(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	// Table.Close would sync the file, and Table.DecrRef delete it.
	defer func() { err = errors.Join(err, z.Munmap(mapped.Data), mapped.Fd.Close()) }()
	t, err := table.OpenTable(mapped, table.Options{ChkMode: check})
	if err == nil {
		err = use(t)
	}
	if err != nil {
		return damaged("%s fails its check", name)
	}
	return nil
}
