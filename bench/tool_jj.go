package main

import "path/filepath"

type jjTool struct {
	*shell
	noDaemon
}

func openJJ(sh *shell, _ bool) tool {
	sh.env = []string{"JJ_USER=bench", "JJ_EMAIL=bench@example.com"}
	return &jjTool{shell: sh}
}

func (j *jjTool) storeDir() string { return filepath.Join(j.root, ".jj") }

// create sets no limit on file size, and has init snapshot nothing.
func (j *jjTool) create() error {
	if err := j.run("config", "set", "--user", "snapshot.max-new-file-size", "0"); err != nil {
		return err
	}
	return j.run("git", "init", "--no-colocate", "--config", "snapshot.auto-track=none()")
}

func (j *jjTool) snapshot() error { return j.run("util", "snapshot") }

func (j *jjTool) keep() (string, error) {
	return j.pipe("", "log", "--ignore-working-copy", "--no-graph", "-r", "@", "-T", "commit_id")
}

func (j *jjTool) restore(name string, _ []string) error { return j.run("restore", "--from", name) }
func (j *jjTool) compact() error                        { return j.run("util", "gc") }
