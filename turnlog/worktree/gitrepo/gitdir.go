package gitrepo

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxRefDepth       = 5 // as in git
	maxPackedRefsSize = 1 << 30
)

// gitDirs says where a work tree's repository is. The two directories differ
// for a linked work tree. The zero value means that there is no repository.
type gitDirs struct {
	private string // HEAD and the index
	common  string // branches, config and info/exclude
	head    string // the text of HEAD
}

func (d gitDirs) found() bool { return d.private != "" }

// locate follows root/.git. It fails only if it is denied access, and so cannot
// tell whether there is a repository.
func locate(root string) (gitDirs, error) {
	dirs, err := followDotGit(root)
	if errors.Is(err, fs.ErrPermission) {
		return gitDirs{}, err
	}
	return dirs, nil
}

func followDotGit(root string) (gitDirs, error) {
	private := filepath.Join(root, ".git")
	info, err := os.Stat(private)
	if err != nil {
		return gitDirs{}, err
	}
	if !info.IsDir() {
		line, err := readLine(private)
		target, ok := strings.CutPrefix(line, "gitdir: ")
		if !ok {
			return gitDirs{}, err
		}
		if private, err = filepath.EvalSymlinks(resolve(root, target)); err != nil {
			return gitDirs{}, err
		}
	}
	head, err := readLine(filepath.Join(private, "HEAD"))
	if err != nil {
		return gitDirs{}, err
	}
	common, err := readLine(filepath.Join(private, "commondir"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		common = private
	case err != nil:
		return gitDirs{}, err
	}
	return gitDirs{private: private, common: filepath.Clean(resolve(private, common)), head: head}, nil
}

func readLine(path string) (string, error) {
	text, err := readFile(path, maxPointerSize)
	return strings.TrimRight(string(text), "\r\n"), err
}

// MainRoot returns the main work tree of the repository if root is a linked
// one, and otherwise root.
func MainRoot(root string) string {
	if dirs, err := followDotGit(root); err == nil && dirs.common != dirs.private && filepath.Base(dirs.common) == ".git" {
		return filepath.Dir(dirs.common)
	}
	return root
}

// Head returns the commit that HEAD points at in the work tree at root. It is
// "" if there is none, or if the repository keeps its refs in reftables.
func Head(root string) string {
	dirs, err := followDotGit(root)
	if err != nil {
		return ""
	}
	value := dirs.head
	for range maxRefDepth {
		ref, symbolic := symbolicTarget(value)
		if !symbolic {
			break
		}
		if value, err = readLine(filepath.Join(dirs.common, ref)); err != nil {
			value = packedRef(dirs.common, ref)
		}
	}
	if len(value) != 2*sha1.Size && len(value) != 2*sha256.Size || strings.Trim(value, "0123456789abcdef") != "" {
		return ""
	}
	return value
}

// symbolicTarget returns the ref that the text of a symbolic ref names.
func symbolicTarget(value string) (ref string, ok bool) {
	ref, ok = strings.CutPrefix(value, "ref:")
	ref = strings.TrimSpace(ref)
	return ref, ok && filepath.IsLocal(ref)
}

func packedRef(dir, ref string) string {
	f, _, err := openRegular(filepath.Join(dir, "packed-refs"))
	if err != nil {
		return ""
	}
	defer f.Close()
	suffix := []byte(" " + ref)
	for lines := bufio.NewScanner(io.LimitReader(f, maxPackedRefsSize)); lines.Scan(); {
		if id, ok := bytes.CutSuffix(lines.Bytes(), suffix); ok {
			return string(id)
		}
	}
	return ""
}
