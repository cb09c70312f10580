package lines

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var merges = flag.Int("merges", 1000, "how many random merges to compare with git merge-file")

// git prepares a git command that reads no configuration of the machine.
func git(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	return cmd
}

func gitMerge(t *testing.T, dir string, base, current, wanted []byte) (merged []byte, clean bool) {
	t.Helper()
	for name, content := range map[string][]byte{"base": base, "current": current, "wanted": wanted} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	merged, err := git(t, dir, "merge-file", "-p", "current", "base", "wanted").Output()
	// The exit code is the number of conflicts, up to 127.
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() > 127) {
		t.Fatalf("git merge-file: %v", err)
	}
	return merged, err == nil
}

// goSources lists the Go, assembly and C files of the Go installation.
func goSources(t *testing.T) []string {
	t.Helper()
	root, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	err = filepath.WalkDir(filepath.Join(strings.TrimSpace(string(root)), "src")+"/", func(path string, _ fs.DirEntry, err error) error {
		if slices.Contains([]string{".go", ".s", ".c"}, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func pickSource(rng *rand.Rand, paths []string) []string {
	for {
		content, err := os.ReadFile(paths[rng.IntN(len(paths))])
		if lines := slices.Collect(strings.Lines(string(content))); err == nil && len(lines) >= 20 && len(lines) <= 5000 {
			return lines
		}
	}
}

// A splice puts text in place of some lines of the base.
type splice struct {
	span
	text string
}

// randomSplices makes one edit within area: a change, an insertion, a deletion,
// a paste, a re-indentation or a move.
func randomSplices(rng *rand.Rand, base []string, area span) []splice {
	block := func(within span) span {
		start := within.start + rng.IntN(within.len())
		return span{start, min(start+1+rng.IntN(1+rng.IntN(12)), within.end)}
	}
	join := func(s span) string { return strings.Join(base[s.start:s.end], "") }
	at, fresh := block(area), fmt.Sprintf("\tedit(%d)\n", rng.Uint32())
	before := span{at.start, at.start}
	switch rng.IntN(8) {
	case 0:
		return []splice{{span{at.start, at.start + 1}, fresh}}
	case 1:
		return []splice{{at, fresh}}
	case 2:
		return []splice{{before, fresh}}
	case 3:
		return []splice{{before, "\tif err != nil {\n\t" + fresh + "\t}\n\n"}}
	case 4:
		return []splice{{at, ""}}
	case 5:
		return []splice{{before, join(block(span{0, len(base)}))}}
	case 6:
		return []splice{{at, "\t" + strings.Join(base[at.start:at.end], "\t")}}
	}
	from := block(area)
	return []splice{{before, join(from)}, {from, ""}}
}

func sorted(splices []splice) []splice {
	return slices.SortedStableFunc(slices.Values(splices), func(a, b splice) int { return a.start - b.start })
}

func disjoint(splices []splice) bool {
	splices = sorted(splices)
	for i := 1; i < len(splices); i++ {
		if splices[i].start <= splices[i-1].end {
			return false
		}
	}
	return true
}

// applySplices drops a splice that overlaps an earlier one.
func applySplices(base []string, splices []splice) []byte {
	var out []byte
	next := 0
	for _, s := range sorted(splices) {
		if s.start >= next {
			out = append(append(out, strings.Join(base[next:s.start], "")...), s.text...)
			next = s.end
		}
	}
	return append(out, strings.Join(base[next:], "")...)
}

// A scenario is two sets of edits to one file, and the file with both if none
// of the edits touch.
type scenario struct{ base, current, wanted, intended []byte }

// randomScenario crowds the edits into 60 lines half of the time, gives both
// sides one same edit a quarter of the time, and sometimes uses CRLF.
func randomScenario(rng *rand.Rand, base []string) scenario {
	area := span{0, len(base)}
	if rng.IntN(2) == 0 && len(base) > 60 {
		area.start = rng.IntN(len(base) - 60)
		area.end = area.start + 60
	}
	var shared []splice
	if rng.IntN(4) == 0 {
		shared = randomSplices(rng, base, area)
	}
	var own [2][]splice
	for side := range own {
		for range 1 + rng.IntN(4) {
			own[side] = append(own[side], randomSplices(rng, base, area)...)
		}
	}
	newline := []byte([]string{"\r\n", "\n", "\n", "\n"}[rng.IntN(4)])
	file := func(splices ...[]splice) []byte {
		return bytes.ReplaceAll(applySplices(base, slices.Concat(splices...)), []byte("\n"), newline)
	}
	s := scenario{base: file(), current: file(shared, own[0]), wanted: file(shared, own[1])}
	if disjoint(slices.Concat(shared, own[0], own[1])) {
		s.intended = file(shared, own[0], own[1])
	}
	return s
}

// A score counts one program's clean merges.
type score struct{ clean, judged, unintended int }

func (c *score) add(s scenario, merged []byte) {
	c.clean++
	if s.intended != nil {
		c.judged++
		if !bytes.Equal(merged, s.intended) {
			c.unintended++
		}
	}
}

func TestAgreesWithGit(t *testing.T) {
	dir, paths := t.TempDir(), goSources(t)
	var ours, gits score
	var both, differ int
	for seed := range uint64(*merges) {
		rng := rand.New(rand.NewPCG(seed, 3))
		s := randomScenario(rng, pickSource(rng, paths))
		byGit, gitClean := gitMerge(t, dir, s.base, s.current, s.wanted)
		merged, clashes := Merge(s.base, s.current, s.wanted)
		if gitClean {
			gits.add(s, byGit)
		}
		if clashes == nil {
			ours.add(s, merged)
		}
		if !gitClean || clashes != nil {
			continue
		}
		both++
		if !bytes.Equal(merged, byGit) {
			differ++
			if !bytes.Equal(merged, s.intended) {
				t.Errorf("seed %d: the result is neither git's nor the one that the edits intended", seed)
			}
		}
	}
	share := 100 * float64(both) / float64(gits.clean)
	t.Logf("ours %+v, git's %+v; both clean %d (%.2f%% of git's), of which %d differ", ours, gits, both, share, differ)
	if share < 98 {
		t.Errorf("merged %.2f%% of what git does, want at least 98%%", share)
	}
}
