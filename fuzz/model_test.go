package fuzz_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/resident"
	"github.com/undo-engine/undo/turnlog/workspace"
)

var (
	histories = flag.Uint64("histories", 20, "how many random histories TestModel plays, each in every mode")
	firstSeed = flag.Uint64("seed", 1, "the seed of TestModel's first history")
)

const movesPerHistory = 70

// TestModel plays random histories of two sessions and a person on a real
// disk, and holds the engine to a model that shares no code with it.
//
//	model_files_test.go    the model's files, ignore rules and merges
//	model_turns_test.go    its turns, and who owns a change
//	model_restore_test.go  its checkout, revert, redo and gc
//	model_moves_test.go    what can happen in a history
//	model_checks_test.go   what is compared
func TestModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		for _, mode := range []string{"fresh", "uncached", "resident"} {
			t.Run(fmt.Sprintf("%d/%s", seed, mode), func(t *testing.T) {
				t.Parallel()
				newHistory(t, seed, mode).play()
			})
		}
	}
}

// A history drives the engine and the model side by side.
type history struct {
	*testing.T
	rng     *rand.Rand
	mode    string
	ws      workspace.Workspace
	model   *model
	clock   atomic.Int64    // the model's time, for the resident's goroutines
	service turnlog.Service // open for the current move
	paths   []string        // the files that this history writes
	serial  int
	moves   []string
	// replaced holds, by restore, the files that it overwrote or deleted.
	replaced map[int]state
}

func newHistory(t *testing.T, seed uint64, mode string) *history {
	// The path of a socket must be short, which t.TempDir's is not.
	dir, err := os.MkdirTemp("", "model") //nolint:usetesting
	h := &history{T: t, rng: rand.New(rand.NewPCG(seed, 0)), mode: mode, model: newModel(), replaced: map[int]state{}}
	h.must(err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("repeat with -run TestModel -seed %d -histories 1; the moves were:\n%s", seed, strings.Join(h.moves, "\n"))
		}
		h.must(os.RemoveAll(dir))
	})
	dir = workspace.Resolve(dir)
	h.must(os.Mkdir(filepath.Join(dir, "work"), 0o755))
	home := workspace.Home{Dir: filepath.Join(dir, "undo"), User: filepath.Join(dir, "user")}
	h.ws, err = home.At(filepath.Join(dir, "work"))
	h.must(err)
	return h
}

func (h *history) play() {
	// Few files make for merges and clashes, and many for everything else.
	for range 2 + h.rng.IntN(1+h.rng.IntN(30)) {
		h.paths = append(h.paths, pick(h.rng, filePaths))
	}
	if h.oneIn(3) {
		h.paths = append(h.paths, ignoreFile, "b", "gen/p", "run.log")
	}
	for range h.rng.IntN(12) {
		h.edit(pick(h.rng, h.paths))
	}
	if h.mode == "resident" {
		h.tick(0)
		serveHere(h.T, h.ws, h.options())
	}
	defer h.hangUp()
	moves := h.repertoire()
	for range movesPerHistory {
		h.tick(time.Second)
		pick(h.rng, moves)()
		h.hangUp()
	}
	h.checkHistory()
}

func (h *history) tick(d time.Duration) {
	h.model.now = h.model.now.Add(d)
	h.clock.Store(h.model.now.UnixNano())
}

func (h *history) options() turnlog.Options {
	return turnlog.Options{Now: func() time.Time { return time.Unix(0, h.clock.Load()) }}
}

// engine opens the engine for the current move, as one command would.
func (h *history) engine() turnlog.Service {
	if h.service != nil {
		return h.service
	}
	if h.mode == "uncached" && len(h.moves)%3 == 0 {
		h.must(os.RemoveAll(filepath.Join(h.ws.StoreDir(), "statcache")))
	}
	var service turnlog.Service
	var err error
	if h.mode == "resident" {
		service, err = resident.Connect(h.Context(), h.ws, resident.Options{Only: true})
	} else {
		service, err = turnlog.Open(h.Context(), h.ws, h.options())
	}
	h.must(err)
	h.service = service
	return service
}

func (h *history) hangUp() {
	if service := h.service; service != nil {
		h.service = nil
		h.must(service.Close())
	}
}

func (h *history) note(format string, args ...any) {
	h.moves = append(h.moves, fmt.Sprintf(format, args...))
}

func (h *history) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// unique returns a name that the history has not used.
func (h *history) unique(prefix string) string {
	h.serial++
	return fmt.Sprint(prefix, h.serial)
}

func (h *history) oneIn(n int) bool { return h.rng.IntN(n) == 0 }

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }
