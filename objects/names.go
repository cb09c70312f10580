package objects

import (
	"path/filepath"
	"runtime"
	"strings"
)

// MaxDepth is how many directories deep a tree may be.
const MaxDepth = 1000

// ValidName reports whether a tree may hold the name. A restore trusts every
// name that it is given, so this is what keeps it in the workspace and out of
// .git.
func ValidName(name string) bool {
	return name != "" && name != "." && name != ".." && !IsGit(name) &&
		strings.IndexByte(name, '/') < 0 && strings.IndexByte(name, 0) < 0 &&
		(runtime.GOOS != "windows" || !strings.ContainsAny(name, `\:`))
}

// IsGit reports whether a disk that folds case could take name for ".git".
func IsGit(name string) bool {
	if runtime.GOOS == "windows" {
		name = strings.TrimRight(name, ". ")
		if strings.EqualFold(name, "git~1") {
			return true
		}
	}
	return len(name) == 4 && strings.EqualFold(name, ".git")
}

// ValidPath reports whether path is valid names joined by slashes.
func ValidPath(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if !ValidName(name) {
			return false
		}
	}
	return true
}

// Join returns the path of name in dir. The root's path is "".
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// Split undoes [Join].
func Split(path string) (dir, name string) {
	slash := strings.LastIndexByte(path, '/')
	return path[:max(slash, 0)], path[slash+1:]
}

// Under reports whether path is dir or lies beneath it. An absolute path is not
// beneath the root.
func Under(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || dir == "" && !filepath.IsAbs(path) || dir != "" && rest[0] == '/')
}

// Filter selects paths and all beneath them. The empty Filter selects everything.
type Filter []string

// Selects reports whether the filter includes path.
func (f Filter) Selects(path string) bool {
	for _, dir := range f {
		if Under(path, dir) {
			return true
		}
	}
	return len(f) == 0
}

// LeadsTo reports whether dir is one of the filter's paths or lies above one.
func (f Filter) LeadsTo(dir string) bool {
	for _, path := range f {
		if Under(path, dir) {
			return true
		}
	}
	return false
}
