package gitrepo

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/undo-engine/undo/turnlog/worktree/ignore"
)

// maxIncludeDepth is git's limit, which is how it notices a cycle.
const maxIncludeDepth = 10

// config holds the few settings that bear on which paths git ignores or tracks.
type config struct {
	excludesFile   string
	ignoreCase     bool
	hashSize       int
	worktreeConfig bool
}

type configLoader struct {
	config
	dirs gitDirs
	home string

	remoteURLs  []string
	askedForURL bool // an include depends on remoteURLs
}

// loadConfig reads the system, user and repository files in git's order.
func loadConfig(dirs gitDirs, home string) (config, error) {
	l := configLoader{dirs: dirs, home: home}
	err := l.loadAll()
	if err == nil && l.askedForURL {
		err = l.loadAll() // remotes are defined after the includes that ask about them
	}
	return l.config, err
}

func (l *configLoader) loadAll() error {
	l.config = config{hashSize: sha1.Size}
	var files []string
	if !isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		files = append(files, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	xdg := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), l.expand("~/.config"))
	if xdg != "" {
		l.excludesFile = reachable(filepath.Join(xdg, "git", "ignore"))
	}
	if global, set := os.LookupEnv("GIT_CONFIG_GLOBAL"); set {
		files = append(files, global)
	} else {
		if xdg != "" {
			files = append(files, reachable(filepath.Join(xdg, "git", "config")))
		}
		files = append(files, reachable(l.expand("~/.gitconfig")))
	}
	if l.dirs.found() {
		files = append(files, filepath.Join(l.dirs.common, "config"))
	}
	for _, path := range files {
		if err := l.load(path, 0); err != nil {
			return err
		}
	}
	if l.dirs.found() && l.worktreeConfig {
		return l.load(filepath.Join(l.dirs.private, "config.worktree"), 0)
	}
	return nil
}

func (l *configLoader) load(path string, depth int) error {
	text, err := readSettings(path)
	if len(text) == 0 {
		return err
	}
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes nest more than %d deep; remove the circular include", path, maxIncludeDepth)
	}
	for s := range settings(string(text)) {
		condition, conditional := strings.CutPrefix(s.section, "includeif.")
		if s.key != "path" || s.section != "include" && (!conditional || !l.holds(condition, path)) {
			l.apply(s)
		} else if err := l.load(resolve(filepath.Dir(path), l.expand(s.value)), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (l *configLoader) apply(s setting) {
	switch {
	case s.section == "core" && s.key == "excludesfile":
		l.excludesFile = l.expand(s.value)
	case s.section == "core" && s.key == "ignorecase":
		l.ignoreCase = isTrue(s.value)
	case s.section == "extensions" && s.key == "objectformat" && s.value == "sha256":
		l.hashSize = sha256.Size
	case s.section == "extensions" && s.key == "worktreeconfig":
		l.worktreeConfig = isTrue(s.value)
	case strings.HasPrefix(s.section, "remote.") && s.key == "url":
		l.remoteURLs = append(l.remoteURLs, s.value)
	}
}

// holds evaluates the condition of an includeIf section in the file from.
func (l *configLoader) holds(condition, from string) bool {
	if !l.dirs.found() {
		return false
	}
	if glob, ok := strings.CutPrefix(condition, "hasconfig:remote.*.url:"); ok {
		l.askedForURL = true
		return slices.ContainsFunc(l.remoteURLs, func(url string) bool { return ignore.MatchPath(glob, url, false) })
	}
	kind, glob, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	switch kind {
	case "gitdir", "gitdir/i":
		return l.gitDirMatches(glob, from, kind == "gitdir/i")
	case "onbranch":
		ref, _ := symbolicTarget(l.dirs.head)
		branch, ok := strings.CutPrefix(ref, "refs/heads/")
		return ok && ignore.MatchPath(glob, branch, false)
	}
	return false
}

func (l *configLoader) gitDirMatches(glob, from string, foldCase bool) bool {
	switch {
	case strings.HasPrefix(glob, "./"):
		glob = filepath.Dir(realPath(from)) + glob[1:]
	case strings.HasPrefix(glob, "~"):
		tilde, rest, _ := strings.Cut(glob, "/")
		glob = realPath(l.expand(tilde)) + "/" + rest
	case !filepath.IsAbs(glob):
		glob = "**/" + glob
	}
	matches := func(dir string) bool {
		return ignore.MatchPath(filepath.ToSlash(glob), filepath.ToSlash(dir), foldCase)
	}
	return matches(l.dirs.private) || matches(realPath(l.dirs.private))
}

// expand replaces a leading ~ or ~user. It returns "" if there is no such home.
func (l *configLoader) expand(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name, rest, _ := strings.Cut(rest, "/")
	home := l.home
	if name != "" {
		account, err := user.Lookup(name)
		if err != nil {
			return ""
		}
		home = account.HomeDir
	}
	if home == "" {
		return ""
	}
	return filepath.Join(home, rest)
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func isTrue(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}
