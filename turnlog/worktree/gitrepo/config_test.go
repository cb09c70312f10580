package gitrepo_test

import (
	"os"
	"strings"
	"testing"
)

func TestExcludesFileAgreesWithGit(t *testing.T) {
	const right, wrong = "[core]\nexcludesFile = ~/right\n", "[core]\nexcludesFile = ~/wrong\n"
	includeIf := func(yes, no string) map[string]string {
		return map[string]string{"~/yes": right, "~/no": wrong,
			"~/.gitconfig": `[includeIf "` + yes + "\"]\npath = yes\n[includeIf \"" + no + "\"]\npath = no\n",
			".git/config":  "[remote \"origin\"]\nurl = https://example.com/team/repo\n"}
	}
	user := func(text string) map[string]string { return map[string]string{"~/.gitconfig": text} }
	for name, files := range map[string]map[string]string{
		"default":            {"~/.config/git/ignore": "right"},
		"system":             {"~/system": right, "~/.config/git/ignore": "wrong"},
		"XDG over system":    {"~/system": wrong, "~/.config/git/config": right},
		"global over XDG":    {"~/.config/git/config": wrong, "~/.gitconfig": right},
		"repo over global":   {"~/.gitconfig": wrong, ".git/config": right},
		"work tree":          {".git/config": wrong + "repositoryFormatVersion=1\n[extensions]\nworktreeConfig\n", ".git/config.worktree": right},
		"work tree, unasked": {".git/config": right, ".git/config.worktree": wrong},
		"relative":           user("[core]\nexcludesfile=../../right"),
		"BOM and CRLF":       user("\uFEFF[core]\r\n\texcludesFile = ~/right\r\n"),
		"one line, any case": user("[CORE] ExcludesFILE\t=\t~/right  ; comment"),
		"continued":          user("[core]\nexcludesFile = ~/ri\\\r\nght # comment"),
		"lookalikes":         user(right + "#excludesFile=a\n[core \"x]\\\"\"]\nexcludesFile=b\n[core.y]\nexcludesFile=c\n[alias]\nz = \"\\\n[core]excludesFile=d\"\n"),
		"quoted":             {"~/.gitconfig": `[core] excludesFile = "~/a #;\"\\\t" b"c"`, "~/a #;\"\\\t bc": "right"},
		"include":            {"~/.gitconfig": wrong + "[include]\npath = missing\npath = ~/d/one\n", "~/d/one": "[include]\npath = two", "~/d/two": right},
		"after an include":   {"~/.gitconfig": "[include]\npath = one\n" + right, "~/one": wrong},
		"gitdir in home":     includeIf("gitdir:~/work/", "gitdir:~/work"),
		"gitdir anywhere":    includeIf("gitdir:re*/.git", "gitdir:epo/"),
		"gitdir beside":      includeIf("gitdir:./work/", "gitdir:./repo/"),
		"gitdir in any case": includeIf("gitdir/i:WORK/", "gitdir:WORK/"),
		"onbranch":           includeIf("onbranch:ma*", "onbranch:main/"),
		"remote":             includeIf("hasconfig:remote.*.url:https://example.com/**", "hasconfig:remote.*.url:https://example.com/*"),
	} {
		t.Run(name, func(t *testing.T) {
			f := newRepo(t)
			f.write("~/right", "right")
			f.write("~/wrong", "wrong")
			for name, text := range files {
				f.write(name, text)
			}
			if got := f.git("check-ignore", "right", "wrong"); got != "right" {
				t.Fatalf("git ignores %q", got)
			}
			f.wantExcludes("right")
		})
	}
}

func TestEnvironmentChoosesConfigFiles(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"system", ".gitconfig", "other"} {
		f.write("~/"+name, "[core]\nexcludesFile = ~/"+name+".ignore")
		f.write("~/"+name+".ignore", name)
	}
	f.write("~/xdg/git/ignore", "xdg")
	f.wantExcludes(".gitconfig")
	for _, step := range [][3]string{
		{"GIT_CONFIG_GLOBAL", f.path("~/other"), "other"},
		{"GIT_CONFIG_GLOBAL", os.DevNull, "system"},
		{"GIT_CONFIG_NOSYSTEM", "1", ""},
		{"XDG_CONFIG_HOME", f.path("~/xdg"), "xdg"},
	} {
		t.Setenv(step[0], step[1])
		f.wantExcludes(step[2])
	}
}

func TestExcludesFileSwitchedOff(t *testing.T) {
	f := newRepo(t)
	f.write("~/.config/git/ignore", "default")
	for _, value := range []string{"", os.DevNull} {
		f.git("config", "core.excludesFile", value)
		f.wantExcludes()
	}
}

func TestWithoutAHome(t *testing.T) {
	f := newRepo(t)
	f.write(".git/info/exclude", "local")
	f.git("config", "core.excludesFile", "~/ignore")
	f.write("ignore", "not this one")
	f.home = ""
	f.wantExcludes("local")
}

func TestMangledConfigKeepsItsGoodLines(t *testing.T) {
	f := newRepo(t)
	f.write(".git/config", "<<<<<<< ours\n[broken \"\n[core]\n= 1\nx = \"open\nignoreCase\n")
	if !f.read().FoldCase {
		t.Error("core.ignoreCase was lost")
	}
}

func TestCircularIncludeIsAnError(t *testing.T) {
	f := newFixture(t)
	f.write("~/.gitconfig", "[include]\npath = .gitconfig\npath = .gitconfig\n")
	if _, err := f.reader.Read(f.root, f.home); err == nil || !strings.Contains(err.Error(), "circular") {
		t.Errorf("got %v", err)
	}
}
