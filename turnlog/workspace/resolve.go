package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const separator = string(filepath.Separator)

// maxLinks is Linux's own limit on the symlinks in one path.
const maxLinks = 40

// Resolve follows the symlinks in an absolute path, as far as it exists. A
// dangling link is followed too, since a write through it creates its target.
// Where the disk folds letter case, the names come back as the disk has them, so
// that one folder has one store.
func Resolve(path string) string { return respell(resolve(path, new(maxLinks))) }

// respell gives each name in a path the letter case that the disk lists it in.
func respell(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if dir == path {
		return path
	}
	dir = respell(dir)
	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	// Only a disk that answers to both spellings is worth a listing.
	if other != name && canStat(filepath.Join(dir, other)) && canStat(filepath.Join(dir, name)) {
		if names := namesIn(dir); !slices.Contains(names, name) {
			if i := slices.IndexFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) }); i >= 0 {
				name = names[i]
			}
		}
	}
	return filepath.Join(dir, name)
}

func canStat(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func namesIn(dir string) []string {
	handle, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer handle.Close()
	names, _ := handle.Readdirnames(-1)
	return names
}

// resolve cleans no path before its links are followed, since "link/.." is the
// parent of the link's target.
func resolve(path string, linksLeft *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(strings.TrimRight(path, separator))
	if dir == "" || name == "" {
		return filepath.Clean(path)
	}
	parent := resolve(dir, linksLeft)
	path = filepath.Join(parent, name)
	target, err := os.Readlink(path)
	if err != nil || *linksLeft == 0 {
		return path
	}
	if *linksLeft--; !filepath.IsAbs(target) {
		target = parent + separator + target
	}
	return resolve(target, linksLeft)
}
