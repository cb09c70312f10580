package ignore_test

import (
	"flag"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/undo-engine/undo/turnlog/worktree/ignore"
)

func push(s *ignore.Stack, dir, text string) *ignore.Stack { return s.Push(dir, []byte(text), false) }

func TestFileAppliesOnlyBelowItsDirectory(t *testing.T) {
	stack := push(nil, "a", "x\n")
	for dir, want := range map[string]ignore.Verdict{"a": ignore.Ignored, "a/b": ignore.Ignored, "": ignore.Unmatched, "ab": ignore.Unmatched} {
		if got := stack.Match(dir, "x", false); got != want {
			t.Errorf("x in %q: verdict %d, want %d", dir, got, want)
		}
	}
}

func TestStarsWithinANameStayInIt(t *testing.T) {
	stack := push(nil, "", "a**/c")
	if stack.Match("ab", "c", false) != ignore.Ignored || stack.Match("a/b", "c", false) != ignore.Unmatched {
		t.Error("a**/c must mean a*/c")
	}
}

func TestPushLeavesItsReceiverAlone(t *testing.T) {
	base := push(nil, "", "x")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if push(base, "", "!x").Match("", "x", false) != ignore.Included || base.Match("", "x", false) != ignore.Ignored {
				t.Error("stacks that share a file disturb each other")
			}
		})
	}
	group.Wait()
}

func TestSumTellsStacksApart(t *testing.T) {
	var empty *ignore.Stack
	seen := map[uint64]int{}
	for i, stack := range []*ignore.Stack{
		empty, push(nil, "", ""), push(nil, "", "a"), push(nil, "a", ""), empty.Push("", []byte("a"), true),
		push(push(nil, "", "a"), "", "b"), push(push(nil, "", "b"), "", "a"), push(nil, "", "b"),
	} {
		if j, taken := seen[stack.Sum()]; taken {
			t.Errorf("stacks %d and %d have the same sum", j, i)
		}
		seen[stack.Sum()] = i
	}
	if got := push(nil, "dir", "*.o\n").Sum(); got != 0x5a4fd0c1051bfba7 || empty.Sum() != 0 {
		t.Errorf("sums are stored on disk and must not change; got %#x and %#x", got, empty.Sum())
	}
}

// With exponential backtracking this test would not end.
func TestPathologicalPatternsFinish(t *testing.T) {
	stack := push(nil, "", strings.Repeat("*a", 60)+"[b]\n"+strings.Repeat("**/a/", 60)+"b/*\n"+strings.Repeat("[[:", 1<<20)+"x]")
	if got := stack.Match(strings.Repeat("a/", 500)+"a", strings.Repeat("a", 255), false); got != ignore.Unmatched {
		t.Errorf("verdict %d, want no match", got)
	}
}

func TestMatchAllocatesNothing(t *testing.T) {
	stack := push(nil, "", "*.o\nb/**/[[:alpha:]]*.c\n").Push("b", []byte("/X/*.h\n"), true)
	if n := testing.AllocsPerRun(10, func() { stack.Match("b/x", "Main.c", false) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

var tree = flag.String("tree", "../../..", "the tree whose paths and .gitignore files BenchmarkMatch uses")

func BenchmarkMatch(b *testing.B) {
	type subject struct {
		stack     *ignore.Stack
		dir, name string
		isDir     bool
	}
	var subjects []subject
	files := os.DirFS(*tree)
	var walk func(stack *ignore.Stack, dir string)
	walk = func(stack *ignore.Stack, dir string) {
		if text, err := fs.ReadFile(files, path.Join(dir, ".gitignore")); err == nil {
			stack = stack.Push(dir, text, false)
		}
		entries, err := fs.ReadDir(files, path.Clean(dir))
		if err != nil {
			b.Fatal(err)
		}
		for _, e := range entries {
			subjects = append(subjects, subject{stack, dir, e.Name(), e.IsDir()})
			if e.IsDir() {
				walk(stack, path.Join(dir, e.Name()))
			}
		}
	}
	walk(nil, "")
	for i := 0; b.Loop(); i++ {
		s := &subjects[i%len(subjects)]
		s.stack.Match(s.dir, s.name, s.isDir)
	}
}
