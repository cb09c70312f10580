package worktree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/undo-engine/undo/objects"
	"github.com/undo-engine/undo/turnlog/worktree/disk"
	"github.com/undo-engine/undo/turnlog/worktree/gitrepo"
	"github.com/undo-engine/undo/turnlog/worktree/ignore"
)

const (
	gitIgnoreFile  = ".gitignore"
	undoIgnoreFile = ".undoignore"
	maxIgnoreFile  = 16 << 20
)

// rules judge the entries of one directory.
type rules struct {
	// dir is the directory's path in the workspace, and inRepo its path in repo.
	dir, inRepo string
	repo        *gitrepo.Repo
	// git holds the built-in ignores and git's; own holds .undoignore.
	git, own *ignore.Stack
	// reopened are the directories that a "!" line of .undoignore leads into.
	reopened []string
	scope    scope
	// narrowed is why only what was covered before stays covered, if it does.
	narrowed *objects.Reason
}

// scope is how the verdict on a directory bears on what is in it.
type scope uint8

const (
	open   scope = iota
	shut         // ignored, and entered only to reach exceptions
	forced       // named by a tool, with all that it holds
)

// judge says whether an entry is covered. For a directory, scope is what holds
// inside it.
func (r *rules) judge(policy *Policy, name string, info disk.Info) (covered bool, why objects.Reason, inside scope) {
	isDir := info.Type == disk.Directory
	own := r.own.Match(r.dir, name, isDir)
	ignored := r.scope == shut || r.git.Match(r.inRepo, name, isDir) == ignore.Ignored
	switch {
	case own == ignore.Ignored:
		return false, objects.Ignored, shut
	case r.scope == forced || (ignored || isDir || r.narrowed != nil) && policy.Named.Has(objects.Join(r.dir, name)):
		return true, 0, forced
	case ignored && (own != ignore.Included || policy.NamedOnly):
		return r.excepts(policy, name, info), objects.Ignored, shut
	case r.narrowed != nil:
		path := objects.Join(r.dir, name)
		return policy.WasCovered(path) || policy.Named.leadsTo(path), *r.narrowed, open
	}
	return true, 0, open
}

// excepts reports whether an ignored entry is covered all the same, or leads
// to one that is.
func (r *rules) excepts(policy *Policy, name string, info disk.Info) bool {
	path := objects.Join(r.dir, name)
	switch isDir := info.Type == disk.Directory; {
	case policy.Named.leadsTo(path):
		return true
	case policy.NamedOnly:
		return false
	case isDir && objects.Filter(r.reopened).LeadsTo(path), !isDir && isPrecious(name) && info.Size <= maxPrecious:
		return true
	// An ignore file decides what else is covered, so it must be able to come
	// back. The exception is one by which a cache or environment hides itself whole.
	case !isDir && r.scope == open && (name == undoIgnoreFile || name == gitIgnoreFile && !r.ignoresAll()):
		return true
	}
	return r.repo != nil && r.repo.Tracks(objects.Join(r.inRepo, name))
}

func (r *rules) ignoresAll() bool { return r.git.Match(r.inRepo, "any name", false) == ignore.Ignored }

// beneath returns the rules that a subdirectory starts from.
func (r rules) beneath(name string, inside scope) rules {
	same := r.dir == r.inRepo
	if r.dir, r.scope = objects.Join(r.dir, name), inside; same {
		r.inRepo = r.dir
	} else {
		r.inRepo = objects.Join(r.inRepo, name)
	}
	return r
}

// sum is a fingerprint of the rules.
func (r *rules) sum(policy uint64) uint64 {
	const prime = 1099511628211
	sum := ((policy*prime^r.git.Sum())*prime^r.own.Sum())*prime ^ uint64(r.scope)
	if r.narrowed != nil {
		sum ^= uint64(*r.narrowed) << 8
	}
	if r.repo != nil {
		sum = sum*prime ^ r.repo.TrackedSum()
	}
	return sum
}

// enterRepo starts git's rules afresh, as git does at the top of a work tree.
func (s *scan) enterRepo(r *rules, top string) {
	r.inRepo, r.git = "", (*ignore.Stack)(nil).Push("", []byte(builtinIgnores), false)
	var err error
	if r.repo, err = s.tree.git.Read(top, s.Policy.UserHome); err != nil {
		s.goBlind(r, err)
		return
	}
	for _, text := range r.repo.Excludes {
		r.pushGit(text)
	}
}

func (r *rules) pushGit(text []byte) {
	r.git = r.git.Push(r.inRepo, text, r.repo != nil && r.repo.FoldCase)
}

// rootRules are the rules that the workspace's root starts from. A root inside
// a repository has that one's, unless they ignore it whole.
func (s *scan) rootRules(isRepo bool) rules {
	var r rules
	if top := s.enclosingRepo(); !isRepo && top != "" {
		s.enterRepo(&r, top)
		below, _ := filepath.Rel(top, s.tree.root)
		ignored := false
		for name := range strings.SplitSeq(filepath.ToSlash(below), "/") {
			if dir, err := disk.OpenRoot(top); err == nil {
				r.pushGit(s.readIgnoreFile(&r, dir, gitIgnoreFile))
				dir.Close()
			}
			ignored = ignored || r.git.Match(r.inRepo, name, true) == ignore.Ignored
			top, r.inRepo = filepath.Join(top, name), objects.Join(r.inRepo, name)
		}
		if !ignored {
			return r
		}
	}
	s.enterRepo(&r, s.tree.root)
	return r
}

func (s *scan) enclosingRepo() string {
	for dir := filepath.Dir(s.tree.root); dir != s.Policy.UserHome && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// complete adds what the directory itself holds to the rules that it starts from.
func (s *scan) complete(r *rules, dir disk.Dir, entries objects.Tree, isRepo bool) {
	switch {
	case s.Policy.NamedOnly:
	case r.dir == "":
		if *r = s.rootRules(isRepo); s.Policy.Narrowed {
			r.narrowed = new(objects.TooMany)
		}
	case isRepo:
		s.enterRepo(r, filepath.Join(s.tree.root, r.dir))
	}
	if _, found := entries.Index(gitIgnoreFile); found && r.scope == open {
		r.pushGit(s.readIgnoreFile(r, dir, gitIgnoreFile))
	}
	if _, found := entries.Index(undoIgnoreFile); found {
		r.pushOwn(s.readIgnoreFile(r, dir, undoIgnoreFile))
	}
}

// pushOwn reads a .undoignore. Unlike git, it forgives indentation and any line
// ending, and lets "!dir/file" reach into a directory that git ignores.
func (r *rules) pushOwn(text []byte) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	var clean []byte
	for line := range strings.FieldsFuncSeq(string(text), func(c rune) bool { return c == '\n' || c == '\r' }) {
		if line = strings.TrimSpace(line); strings.HasSuffix(line, `\`) {
			line += " " // the space was escaped
		}
		clean = append(append(clean, line...), '\n')
		if pattern, negated := strings.CutPrefix(line, "!"); negated {
			literal := pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
			if dir, _ := objects.Split(strings.TrimPrefix(literal, "/")); dir != "" {
				r.reopened = append(slices.Clip(r.reopened), objects.Join(r.dir, dir))
			}
		}
	}
	r.own = r.own.Push(r.dir, clean, false)
}

// readIgnoreFile passes over a link or special file, as git does.
func (s *scan) readIgnoreFile(r *rules, dir disk.Dir, name string) []byte {
	text, err := readSmallFile(dir, name)
	if err == nil && name == undoIgnoreFile && bytes.IndexByte(text, 0) >= 0 {
		text, err = nil, errors.New("it is not UTF-8 text (UTF-16, perhaps)")
	}
	if err != nil && !disk.IsGone(err) && !disk.IsSwapped(err) {
		s.goBlind(r, fmt.Errorf("cannot read %q: %w", objects.Join(r.dir, name), err))
	}
	return text
}

func readSmallFile(dir disk.Dir, name string) ([]byte, error) {
	file, err := dir.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Info()
	switch {
	case err != nil || info.Type != disk.Regular:
		return nil, err
	case info.Size > maxIgnoreFile:
		return nil, errors.New("it is over 16 MiB")
	}
	text := make([]byte, info.Size)
	n, err := io.ReadFull(file, text)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // it shrank
	}
	return text[:n], err
}

// goBlind keeps an unreadable ignore file from opening up what it had ignored.
func (s *scan) goBlind(r *rules, cause error) {
	r.narrowed = new(objects.RulesUnreadable)
	s.warn("%v. Until it can be read, only the files there that were recorded before are covered.", cause)
}
