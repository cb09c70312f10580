package cas

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/ristretto/v2/z"

	"github.com/undo-engine/undo/cas/durable"
)

// badgerFiles is what a look at a database's directory finds.
type badgerFiles struct {
	dir    string
	tables map[uint64]string
	// logs are write-ahead logs, oldest first. A writer that closes leaves none.
	logs []string
	// valueLogs hold nothing, and a half-made one keeps Badger from opening.
	valueLogs []string
}

func listBadgerFiles(dir string) (badgerFiles, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = damaged("%s is missing", filepath.Base(dir))
	}
	files := badgerFiles{dir: dir, tables: make(map[uint64]string)}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if id, isTable := table.ParseFileID(path); isTable {
			files.tables[id] = path
		} else if filepath.Ext(path) == ".vlog" {
			files.valueLogs = append(files.valueLogs, path)
		} else if filepath.Ext(path) == logSuffix {
			files.logs = append(files.logs, path)
		}
	}
	return files, err
}

// survey is what a sound database holds.
type survey struct {
	tables int
	// logEnds holds, for each log with a whole commit, where its last one ends.
	logEnds map[string]int64
}

// inspect makes sure that a database has every acknowledged commit, and that
// Badger can open it without harm. Left alone, Badger cuts a log off at the
// first damage, deletes the tables that a cut manifest has lost, passes over
// others, and panics on some in a goroutine of its own.
func (f badgerFiles) inspect(everyBlock bool) (survey, error) {
	name := filepath.Base(f.dir)
	listed, err := readBadgerManifest(f.dir)
	if err != nil {
		return survey{}, err
	}
	found, version := survey{len(listed.Tables), make(map[string]int64)}, uint64(0)
	for id := range listed.Tables {
		newest, err := checkTable(table.NewFilename(id, f.dir), everyBlock)
		if err != nil {
			return survey{}, err
		}
		version = max(version, newest)
	}
	for _, path := range f.logs {
		log, err := os.ReadFile(path)
		if errors.Is(err, syscall.EIO) {
			return survey{}, damaged("%w", err)
		} else if err != nil {
			return survey{}, err
		}
		for commit, end := range wholeCommits(log) {
			if commit > version+1 {
				return survey{}, damaged("%s has lost some writes", name)
			}
			version, found.logEnds[path] = max(version, commit), int64(end)
		}
	}
	// A writer that was killed while it turned a log into a table leaves both.
	if len(f.tables) > found.tables+min(len(found.logEnds), 1) {
		return survey{}, damaged("the manifest of %s has lost tables", name)
	}
	if version < readWitness(f.dir) {
		return survey{}, damaged("%s has lost its newest writes", name)
	}
	return found, nil
}

func readBadgerManifest(dir string) (badger.Manifest, error) {
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if errors.Is(err, fs.ErrNotExist) {
		return badger.Manifest{}, damaged("%s has no manifest", filepath.Base(dir))
	} else if err != nil {
		return badger.Manifest{}, err
	}
	defer file.Close()
	listed, _, err := badger.ReplayManifestFile(file, 0, badgerOptions(dir))
	if err != nil {
		return badger.Manifest{}, damaged("the manifest of %s cannot be read", filepath.Base(dir))
	}
	return listed, nil
}

// trimManifest drops a last entry that power loss has torn. The log of the table
// that it was to name is deleted only once the entry is durable.
func (f badgerFiles) trimManifest() {
	if len(f.logs) == 0 {
		return
	}
	path := filepath.Join(f.dir, badger.ManifestFilename)
	content, _ := os.ReadFile(path)
	if end := wholeManifest(content); end < len(content) && len(content)-end <= maxManifestEntry {
		_ = os.Truncate(path, int64(end)) // or else the manifest counts as damaged
	}
}

// clear removes what a killed writer left half made. Badger reads a log without
// writing, and so on a full disk, only if it ends with a whole commit.
func (f badgerFiles) clear(logEnds map[string]int64) (err error) {
	for _, path := range slices.Concat(f.valueLogs, f.logs) {
		if end, holdsCommits := logEnds[path]; holdsCommits {
			// Later commits will build on one that the writer may not have synced.
			err = errors.Join(err, os.Truncate(path, end), durable.SyncFile(path))
		} else {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// makePrivate narrows the modes of the files that Badger has made since the
// listing. It is a second fence: the directory admits only its owner.
func (f badgerFiles) makePrivate() {
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		if id, isTable := table.ParseFileID(entry.Name()); isTable && f.tables[id] != "" {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o077 != 0 {
			_ = os.Chmod(filepath.Join(f.dir, entry.Name()), 0o600)
		}
	}
}

// checkTable opens one table by itself, where a panic can be caught, and returns
// the version of its newest commit.
func checkTable(path string, everyBlock bool) (version uint64, err error) {
	name := filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a bad sector is a fault in a map
	defer catchDamage(name, &err)
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return 0, damaged("%s is missing or empty", name)
	}
	mapped, err := z.OpenMmapFile(path, os.O_RDONLY, 0)
	if err != nil {
		return 0, err
	}
	// Table.Close would sync the file, and Table.DecrRef delete it.
	defer func() { err = errors.Join(err, z.Munmap(mapped.Data), mapped.Fd.Close()) }()
	t, err := table.OpenTable(mapped, table.Options{ChkMode: options.OnBlockRead})
	if err == nil && everyBlock {
		err = t.VerifyChecksum()
	}
	if err != nil {
		return 0, damaged("%s fails its check", name)
	}
	return t.MaxVersion(), nil
}

// checkKeyRegistry reads a file that holds nothing, but that Badger insists on.
func checkKeyRegistry(dir string) error {
	if _, err := badger.OpenKeyRegistry(badger.KeyRegistryOptions{Dir: dir, ReadOnly: true}); err != nil {
		return damaged("%s fails its check", filepath.Join(filepath.Base(dir), badger.KeyRegistryFileName))
	}
	return nil
}
