package ignore_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
	"github.com/undo-engine/undo/turnlog/worktree/ignore"
)

var rounds = flag.Int("rounds", 150, "random sets of ignore files to compare with git")

// The places that a rule set can fill; the last three are nested ignore files.
const (
	global  = "../home/.config/git/ignore"
	exclude = ".git/info/exclude"
	top     = ".gitignore"
	nested  = "a/.gitignore"
	deep    = "a/b/.gitignore"
)

// An oracle is a real repository in which git and Stack judge the same tree.
type oracle struct {
	root, home string
	paths      []string // parents first
	isDir      map[string]bool
}

func newOracle(t *testing.T) *oracle {
	t.Helper()
	base := t.TempDir()
	o := &oracle{root: filepath.Join(base, "repo"), home: filepath.Join(base, "home"), isDir: map[string]bool{}}
	t.Setenv("HOME", o.home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")

	files := []string{"c", "ab", "abc", "a.c", "b.o", "a.b.c", ".c", "Z", "UP.C", "1", "-", "]", "[a]", "!c", "#c",
		"c ", "c  ", " c", "c\t", "c\r", "*", "?", `\`, `c\`, "^", "é", "é.c", "\xff"}
	var fill func(dir string, depth int)
	fill = func(dir string, depth int) {
		for _, name := range files {
			o.paths = append(o.paths, path.Join(dir, name))
			o.write(t, path.Join(dir, name), "")
		}
		for _, name := range []string{"a", "b", "D.c"}[:3-depth] {
			sub := path.Join(dir, name)
			o.paths, o.isDir[sub] = append(o.paths, sub), true
			fill(sub, depth+1)
		}
	}
	fill("", 0)
	o.git(t, "", "init", "--quiet")
	return o
}

func (o *oracle) write(t *testing.T, name, text string) {
	t.Helper()
	name = filepath.Join(o.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func (o *oracle) git(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = o.root, strings.NewReader(stdin)
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 { // 1 means that nothing is ignored
		t.Fatalf("git %q: %v", args, err)
	}
	return string(out)
}

// compare walks the tree as a scanner would and checks each verdict against git's.
func (o *oracle) compare(t *testing.T, rules map[string]string, foldCase bool) {
	t.Helper()
	for _, name := range []string{global, exclude, top, nested, deep} {
		o.write(t, name, rules[name])
	}
	o.write(t, ".git/config", fmt.Sprintf("[core]\n\tignoreCase = %t\n", foldCase))

	repo, err := new(gitrepo.Reader).Read(o.root, o.home)
	if err != nil {
		t.Fatal(err)
	}
	var stack *ignore.Stack
	for _, text := range repo.Excludes {
		stack = stack.Push("", text, repo.FoldCase)
	}
	for _, name := range []string{top, nested, deep} {
		stack = stack.Push(parent(name), []byte(rules[name]), repo.FoldCase)
	}

	out := o.git(t, "./"+strings.Join(o.paths, "\x00./")+"\x00", "check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
	records := slices.Collect(slices.Chunk(strings.Split(out, "\x00"), 4)) // source, line, pattern, path
	verdicts := map[string]ignore.Verdict{}
	for i, p := range o.paths {
		got := ignore.Ignored
		if verdicts[parent(p)] != ignore.Ignored {
			got = stack.Match(parent(p), path.Base(p), o.isDir[p])
		}
		verdicts[p] = got

		want := ignore.Ignored
		if records[i][0] == "" {
			want = ignore.Unmatched
		} else if strings.HasPrefix(records[i][2], "!") {
			want = ignore.Included
		}
		if got != want {
			t.Errorf("%q: verdict %d, git says %d (%q)\nfoldCase=%t rules=%q", p, got, want, records[i][:3], foldCase, rules)
			return
		}
	}
}

func parent(p string) string { return p[:max(strings.LastIndex(p, "/"), 0)] }

func TestTrickyPatternsAgreeWithGit(t *testing.T) {
	o := newOracle(t)
	sets := []string{
		"*\n!*/\n!*.c", "a/**\n!a/c", "a/\n!a/c", "/*\n!/a\n/a/*\n!/a/b", "*.c\n!a.c\n*.c", "!c\nc\n!c",
		"\uFEFFc", "ab\n\uFEFFc", "c\r\nab\r\n", "c\r", "c\r\r\n", "\r\n", "c\x00ab\nabc",
		"c ", `c\ `, `c\  `, `c\ \ `, `c \ `, `c\\ `, " c", "c\t", "a/ ", "   ",
	}
	sets = append(sets, strings.Fields(`
		#c \#c \!c !!c ! / // !/ \ c\ c\\ \\ \* \? \c \Z \z a\/b a/\b \/c a\/ //c a//b a// ./c a/./b a/../c
		** /** **/ /**/ *** **/c ***/c a/** a/**/ a/**/c a/**/**/c a/**/b/** **/a/**/c **\/c a/**\/c a\/**/c
		**c a/**c c** **/*.c */c */*/c a/* a/*/ /*.c *.b.c *.C *c .* *.* ? ?? ?.c a?b a/?/c é* ??.c up.c d.c/ A/B/
		[a] [ab]* [!a] [^a] []] [!]] [] [!] [ [a [a-c] [c-a] [a-] [-a] [--1] [a-c-z] [Z] [z] [A-Z] [a-z] [\]] [\\] [\
		[+-\]] [a-\ [a/c] a[/]b [[]a] \[a\] [é]* [[:alpha:]] [[:alnum:]] c[[:blank:]] c[[:cntrl:]] [[:digit:]]
		[[:graph:]] [[:lower:]] [[:print:]] [[:punct:]] c[[:space:]] [[:upper:]] [[:xdigit:]] [![:alpha:]]
		[[:digit:][:upper:]] [[:digit:]-z] [c[:nope:]] [c[::]] [c[:] [c[:alpha] [[:alpha:] [:alpha:] [[:c]*`)...)
	for i, text := range sets {
		o.compare(t, map[string]string{top: text}, false)
		o.compare(t, map[string]string{[]string{global, exclude, nested}[i%3]: text}, true)
	}
}

func TestPrecedenceAgreesWithGit(t *testing.T) {
	o := newOracle(t)
	for _, pair := range [][2]string{{global, exclude}, {exclude, top}, {top, nested}, {nested, deep}} {
		o.compare(t, map[string]string{pair[0]: "c\n!ab\n", pair[1]: "!c\nab\n"}, false)
	}
}

func TestRandomPatternsAgreeWithGit(t *testing.T) {
	o := newOracle(t)
	atoms := strings.Fields(`a a a b b c c .c .o . * * * ** ? / / / / A C D z é [ ] ! - \ ^ [a-c] [!a] [[:upper:]] [: :]`)
	atoms = append(atoms, " ")
	for seed := range *rounds {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		rules := map[string]string{}
		for _, name := range []string{global, exclude, top, nested, deep} {
			for range random.IntN(8) {
				line := pick("", "", "!")
				for range 1 + random.IntN(5) {
					line += pick(atoms...)
				}
				if !dependsOnGitVersion(line) {
					rules[name] += line + pick("\n", "\n", "\r\n")
				}
			}
		}
		o.compare(t, rules, seed%3 == 0)
	}
}

// dependsOnGitVersion spots lines like "a**/c", where older gits, against
// their manual, let the stars cross directories.
func dependsOnGitVersion(line string) bool {
	at := strings.IndexAny(line, `*?[\`)
	return at > 0 && line[at-1] != '/' && strings.HasPrefix(line[at:], "**") && strings.Contains(line, "/")
}
