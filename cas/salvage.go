package cas

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/undo-engine/undo/cas/durable"
	"github.com/undo-engine/undo/cas/space"
)

// SetAsideDir is the directory, in the store's, with the files that a salvage replaced.
const SetAsideDir = "damaged"

// scratchDir holds rebuilt layers until they are kept. It matches [durable.TempPattern].
const scratchDir = ".tmp-salvage"

// Salvaged is a damaged store as far as it can be read. It is for reading until
// [Salvaged.Keep] has made it the store, and ends with [Salvaged.Close].
type Salvaged struct {
	*Store
	// Faults says what is wrong with the store's files.
	Faults []error
	// Doubtful is set if records may be missing or out of date.
	Doubtful bool
	// LostCommits is how many commits of records are known not to be whole.
	LostCommits int

	// replaced holds the directories of the damaged layers.
	replaced []string
}

// Salvage opens a store that is not open, whatever state it is in. In place of
// each damaged layer it reads a copy of all that is left of it. The store's own
// files stay as they are.
func Salvage(dir string, options Options) (_ *Salvaged, err error) {
	s := &Salvaged{Store: newStore(dir, manifest{Format: Format, salvaged: true}, options)}
	old, err := decodeManifest(dir)
	unlisted := errors.Is(err, ErrDamaged)
	if unlisted {
		s.Faults = append(s.Faults, err)
	} else if err != nil {
		return nil, err
	}
	if s.Doubtful = isMending(dir); s.Doubtful {
		s.Faults = append(s.Faults, errMending())
	}
	onDisk, err := layersOnDisk(dir)
	if err = errors.Join(err, os.RemoveAll(s.scratch())); err != nil {
		return nil, err
	}
	numbers := append(slices.Clone(old.Sealed), old.Active)
	if s.lastLayer = slices.Max(slices.Concat(numbers, onDisk)); unlisted {
		numbers = onDisk
	}
	for _, number := range slices.DeleteFunc(numbers, func(n int) bool { return n == 0 }) {
		l, lost, err := s.soundLayer(number)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		// Without a manifest, the newest layer with records was the active one.
		if number == old.Active || unlisted && l.hasRecords() {
			s.active, l, s.LostCommits = l, s.active, lost
		}
		if l != nil {
			s.sealed = append(s.sealed, l)
		}
	}
	s.Doubtful = s.Doubtful || s.LostCommits > 0 || unlisted && s.active == nil
	return s, nil
}

func (s *Salvaged) scratch() string { return filepath.Join(s.dir, scratchDir) }

func (l *layer) hasRecords() (found bool) {
	_ = l.each([]byte{recordPrefix}, func(pair, uint64) error { found = true; return io.EOF })
	return found
}

// soundLayer returns the layer if it is whole, or else its replacement and how
// many commits that may lack.
func (s *Salvaged) soundLayer(number int) (l *layer, lost int, err error) {
	if l, err = openLayer(s.dir, number, readActive); !errors.Is(err, ErrDamaged) {
		return l, 0, err
	}
	dir := layerDir(s.dir, number)
	s.Faults, s.replaced = append(s.Faults, err), append(s.replaced, dir)
	size, _ := space.Used(dir)
	// Until a memtable's table is written, its log takes room too.
	if err := checkRoom(s.dir, roomToCopy(size)+min(size, 2*memTableSize), LastResort); err != nil {
		return nil, 0, errors.Join(err, s.Faults[len(s.Faults)-1])
	}
	if err := durable.MkdirAll(s.scratch()); err != nil {
		return nil, 0, err
	}
	if l, err = createLayer(s.scratch(), s.nextLayer()); err != nil {
		return nil, 0, err
	}
	lost, err = l.fillFrom(dir)
	if err = errors.Join(err, l.close()); err != nil {
		return nil, 0, err
	}
	l, err = openLayer(s.scratch(), l.number, readActive)
	return l, lost, err
}

// fillFrom commits the newest of every pair that can be read in a damaged layer,
// and returns how many commits may be lost in whole or in part.
func (l *layer) fillFrom(dir string) (lost int, err error) {
	files, _ := listBadgerFiles(dir) // the directory itself may be gone
	newest, whole := make(map[string]uint64), make(map[uint64]bool)
	last, broken := readWitness(dir), len(files.tables)+len(files.logs) == 0
	for _, path := range slices.Concat(slices.Sorted(maps.Values(files.tables)), files.logs) {
		entries, commits, unbroken := readAnyway(path)
		broken = broken || !unbroken
		for _, commit := range commits {
			whole[commit], last = true, max(last, commit)
		}
		var pairs []pair
		for _, e := range entries {
			rank := e.version
			if e.suspect && e.key[0] != recordPrefix {
				rank = 0 // its key may be another's by now
			}
			if best, seen := newest[string(e.key)]; e.plausible() && (!seen || rank > best) {
				newest[string(e.key)], pairs = rank, append(pairs, e.pair)
			}
		}
		if err := l.commitAll(pairs, LastResort); err != nil {
			return 0, err
		}
	}
	// Commits are numbered from one, and nothing ever compacts one away.
	if lost = int(last) - len(whole); broken {
		lost = max(lost, 1)
	}
	return lost, nil
}

// readAnyway returns what is left of a table or a log, and the commits that are
// sure to be whole in it.
func readAnyway(path string) (entries []rawEntry, commits []uint64, unbroken bool) {
	content, err := os.ReadFile(path) // after a bad sector, what came before it
	if filepath.Ext(path) == logSuffix {
		for commit := range wholeCommits(content) {
			commits = append(commits, commit)
		}
		entries, unbroken = logEntries(content)
		return entries, commits, unbroken && err == nil
	}
	entries = tableEntries(content)
	if _, err := checkTable(path, true); err != nil {
		return entries, nil, false
	}
	for _, e := range entries {
		commits = append(commits, e.version)
	}
	return entries, commits, true
}

// plausible checks what can be checked of a pair alone. A blob is checked
// against its ID whenever it is read.
func (e rawEntry) plausible() bool {
	var err error
	switch {
	case e.size() > maxCommit:
		return false
	case e.value == nil:
		return !e.suspect
	case e.key[0] == recordPrefix:
		_, err = checkRecord(e.key, e.value)
	case e.key[0] == blobPrefix && len(e.key) == len(blobKey(ID{})):
		_, err = decodeEntry(e.value)
	default:
		return e.key[0] == packPrefix && len(e.key) == len(packKey(0))
	}
	return err == nil
}

// Keep makes the salvage the store, and returns the directory that now holds the
// damaged files, if there were any. A store with doubtful records does not open
// again until [Salvaged.Mended] is called.
func (s *Salvaged) Keep() (setAside string, err error) {
	if s.Doubtful {
		if err := durable.Replace(filepath.Join(s.dir, mendingFile), nil); err != nil {
			return "", err
		}
	}
	// The damaged files are linked first, since after the switch they are swept away.
	if len(s.Faults) > 0 {
		setAside = filepath.Join(s.dir, SetAsideDir, time.Now().UTC().Format("20060102-150405.000"))
		if err := s.setAside(setAside); err != nil {
			return "", err
		}
	}
	s.step("salvage.switch")
	if err := s.moveIn(); err != nil {
		return "", err
	}
	if err := s.switchTo(s.Epoch(), s.sealed, s.active); err != nil {
		return "", err
	}
	s.step("salvage.sweep")
	return setAside, s.prepareDir()
}

// moveIn moves the rebuilt layers to the store's directory.
func (s *Salvaged) moveIn() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.layers() {
		if filepath.Dir(l.dir) != s.scratch() {
			continue
		}
		if err := errors.Join(l.close(), os.Rename(l.dir, layerDir(s.dir, l.number))); err != nil {
			return err
		}
		moved, err := openLayer(s.dir, l.number, readActive)
		if err != nil {
			return err
		}
		if l == s.active {
			s.active = moved
		} else {
			s.sealed[slices.Index(s.sealed, l)] = moved
		}
	}
	return nil
}

func (s *Salvaged) setAside(to string) error {
	if err := durable.MkdirAll(to); err != nil {
		return err
	}
	names := map[string]string{filepath.Join(s.dir, manifestFile): manifestFile}
	for _, dir := range s.replaced {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			names[filepath.Join(dir, entry.Name())] = filepath.Base(dir) + "-" + entry.Name()
		}
	}
	for from, name := range names {
		if err := os.Link(from, filepath.Join(to, name)); err == nil || errors.Is(err, os.ErrNotExist) {
			continue
		}
		// Some disks have no hard links.
		content, _ := os.ReadFile(from)
		if err := durable.Replace(filepath.Join(to, name), content); err != nil {
			return err
		}
	}
	return durable.SyncDir(to)
}

// Mended declares that the records agree with each other again.
func (s *Salvaged) Mended() error {
	if err := os.RemoveAll(filepath.Join(s.dir, mendingFile)); err != nil {
		return err
	}
	return durable.SyncDir(s.dir)
}

// Close releases the store, and deletes the copies that were not kept.
func (s *Salvaged) Close() error { return errors.Join(s.Store.Close(), os.RemoveAll(s.scratch())) }
