package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/undo-engine/undo/turnlog/workspace"
)

// locate finds the workspace.
func (in *invocation) locate() error {
	home, err := workspace.DefaultHome()
	if err != nil {
		return err
	}
	if dir := in.flags.String("C"); dir != "" {
		in.ws, err = home.At(dir)
		in.dir = in.ws.Root
		return err
	}
	if in.dir, err = currentDir(); err != nil {
		return err
	}
	if in.command.scope == scopeSession {
		var bound bool
		if in.ws, bound = home.ForSession(in.flags.String("session")); bound {
			return nil
		}
	}
	in.ws, err = home.Find(in.dir)
	return err
}

// currentDir works in a directory that has just been deleted, which is where
// people often stand when they need undo. The shell still knows its name.
func currentDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		if dir = os.Getenv("PWD"); !filepath.IsAbs(dir) {
			return "", fmt.Errorf("the current directory is gone (%w); name the workspace with -C and its full path", err)
		}
	}
	return workspace.Resolve(dir), nil
}

// absolute starts a relative path at the person's directory. It does not clean
// the path, since "link/.." is not where the link is.
func (in *invocation) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return in.dir + string(filepath.Separator) + path
}

// paths makes the person's paths absolute. A symlink named last stays itself.
func (in *invocation) paths(typed []string) []string {
	var paths []string
	for _, path := range typed {
		dir, name := filepath.Split(in.absolute(path))
		paths = append(paths, filepath.Join(workspace.Resolve(dir), name))
	}
	return paths
}
