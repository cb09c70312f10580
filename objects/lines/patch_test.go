package lines

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func plain(content string) Side { return Side{Content: []byte(content), Mode: 0o100644} }

func program(content string) Side { return Side{Content: []byte(content), Mode: 0o100755} }

func link(target string) Side { return Side{Content: []byte(target), Mode: 0o120000} }

func TestPatchText(t *testing.T) {
	binary := Side{Mode: 0o100644, Binary: true}
	for _, c := range []struct {
		path                  string
		before, after         Side
		want                  string
		insertions, deletions int
	}{
		{path: "same", before: plain("a\n"), after: plain("a\n")},
		{path: "absent"},
		{
			"f", plain("1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13"), plain("1\n2\n3\n4\n6\n7\n8\n9\n10\n11\n12\n13\n"),
			"diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -2,7 +2,6 @@\n 2\n 3\n 4\n-5\n 6\n 7\n 8\n" +
				"@@ -10,4 +9,4 @@\n 10\n 11\n 12\n-13\n\\ No newline at end of file\n+13\n", 1, 2,
		},
		{"甲 乙", Side{}, plain("a\n"), "diff --git a/甲 乙 b/甲 乙\nnew file mode 100644\n--- /dev/null\n+++ b/甲 乙\t\n@@ -0,0 +1 @@\n+a\n", 1, 0},
		{"\x1b\xff\t", plain(""), Side{}, `diff --git "a/\033\377\t" "b/\033\377\t"` + "\ndeleted file mode 100644\n", 0, 0},
		{"f", plain("a"), program("a"), "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n", 0, 0},
		{"f", plain("a"), binary, "diff --git a/f b/f\nBinary files a/f and b/f differ\n", 0, 0},
		{"f", Side{}, binary, "diff --git a/f b/f\nnew file mode 100644\nBinary files /dev/null and b/f differ\n", 0, 0},
	} {
		got, insertions, deletions := Patch(c.path, c.before, c.after)
		if got != c.want || insertions != c.insertions || deletions != c.deletions {
			t.Errorf("%q: got +%d -%d\n%s\nwant +%d -%d\n%s", c.path, insertions, deletions, got, c.insertions, c.deletions, c.want)
		}
	}
}

type change struct {
	path          string
	before, after Side
}

func TestGitAppliesEveryKindOfChange(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a file system that takes any byte in a name")
	}
	names := []string{"f", "a b", " a ", "甲.txt", `"q\`, "tab\t and\nnewline", "\xff\x1b\u202e", "-x", "x b/y"}
	sides := []Side{
		{}, plain(""), plain("\n"), plain("a"), plain("a\n"), plain("a\r\nb\r\n"), plain("-- x\n++ y\n\\ z\n@@\n\xd6\r"),
		program(""), program("a\n"), link("a"), link("../else where"),
	}
	var changes []change
	for _, name := range names {
		for _, before := range sides {
			for _, after := range sides {
				changes = append(changes, change{fmt.Sprintf("%d/%s", len(changes), name), before, after})
			}
		}
	}
	roundTrip(t, changes)
}

func TestGitAppliesEditsToSources(t *testing.T) {
	rng, paths := rand.New(rand.NewPCG(4, 4)), goSources(t)
	var changes []change
	for n := range 300 {
		s := randomScenario(rng, pickSource(rng, paths))
		changes = append(changes, change{fmt.Sprint(n), plain(string(s.current)), plain(string(s.wanted))})
	}
	roundTrip(t, changes)
}

// roundTrip has git apply one patch of all the changes, and checks the disk.
func roundTrip(t *testing.T, changes []change) {
	t.Helper()
	dir := t.TempDir()
	var whole strings.Builder
	for _, c := range changes {
		if err := writeSide(filepath.Join(dir, c.path), c.before); err != nil {
			t.Fatal(err)
		}
		patch, _, _ := Patch(c.path, c.before, c.after)
		whole.WriteString(patch)
	}
	apply := git(t, dir, "apply", "--whitespace=nowarn")
	apply.Stdin = strings.NewReader(whole.String())
	if output, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("git apply: %v\n%s", err, output)
	}
	for _, c := range changes {
		if got := readSide(filepath.Join(dir, c.path)); got.Mode != c.after.Mode || !bytes.Equal(got.Content, c.after.Content) {
			t.Errorf("%q is %o %.80q, want %o %.80q", c.path, got.Mode, got.Content, c.after.Mode, c.after.Content)
		}
	}
}

func writeSide(path string, s Side) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || s.Mode == 0 {
		return err
	}
	if s.Mode == 0o120000 {
		return os.Symlink(string(s.Content), path)
	}
	return os.WriteFile(path, s.Content, os.FileMode(s.Mode).Perm())
}

func readSide(path string) Side {
	if target, err := os.Readlink(path); err == nil {
		return link(target)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return Side{}
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o100 != 0 {
		return program(string(content))
	}
	return plain(string(content))
}
