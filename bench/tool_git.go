package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/undo-engine/undo/bench/meter"
)

// gitTool is a shadow repository: its git directory is outside the workspace.
type gitTool struct {
	*shell
	fsmonitor    bool
	monitor      *exec.Cmd
	tree, commit string // the latest of each
}

func openGit(sh *shell, fsmonitor bool) tool {
	g := &gitTool{shell: sh, fsmonitor: fsmonitor}
	sh.env = []string{"GIT_DIR=" + g.storeDir(), "GIT_WORK_TREE=" + sh.root, "GIT_CONFIG_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1"}
	return g
}

func (g *gitTool) storeDir() string { return filepath.Join(g.home, "shadow.git") }

func (g *gitTool) create() error {
	g.tree, g.commit = "", ""
	if err := g.run("init", "--quiet"); err != nil {
		return err
	}
	for _, setting := range [][2]string{
		{"feature.manyFiles", "true"},
		{"core.fsmonitor", fmt.Sprint(g.fsmonitor)},
		{"status.showUntrackedFiles", "all"}, // as a flag, this would bypass the untracked cache
		{"checkout.workers", "0"},
		{"gc.auto", "0"},
		{"user.name", "bench"},
		{"user.email", "bench@example.com"},
	} {
		if err := g.run("config", setting[0], setting[1]); err != nil {
			return err
		}
	}
	return nil
}

// start runs the daemon as a child, which is the only way to learn its ID.
func (g *gitTool) start() error {
	if !g.fsmonitor || g.monitor != nil {
		return nil
	}
	monitor := exec.Command(g.program, "fsmonitor--daemon", "run")
	monitor.Dir, monitor.Env = g.root, g.environment()
	if err := monitor.Start(); err != nil {
		return err
	}
	g.monitor = monitor
	defer func(before meter.Cost) { g.spent = before }(g.spent) // waiting is not git's work
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := g.run("fsmonitor--daemon", "status"); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (g *gitTool) stop() error {
	monitor := g.monitor
	if monitor == nil {
		return nil
	}
	g.monitor = nil
	if g.run("fsmonitor--daemon", "stop") != nil {
		return errors.Join(monitor.Process.Kill(), monitor.Wait())
	}
	return monitor.Wait()
}

func (g *gitTool) daemon() (int, error) {
	if g.monitor == nil {
		return 0, nil
	}
	return g.monitor.Process.Pid, nil
}

func (g *gitTool) snapshot() (err error) {
	if g.fsmonitor && g.tree != "" {
		err = g.addReported()
	} else {
		err = g.run("add", "-A")
	}
	if err == nil {
		g.tree, err = g.pipe("", "write-tree")
	}
	return err
}

// addReported stages what the daemon saw change; "add -A" would stat every file.
func (g *gitTool) addReported() error {
	status, err := g.pipe("", "status", "--porcelain", "-z", "--no-renames")
	var paths strings.Builder
	for line := range strings.SplitSeq(status, "\x00") {
		if len(line) > 3 && line[1] != ' ' { // "XY path", where Y is the work tree's side
			paths.WriteString(line[3:] + "\x00")
		}
	}
	if err == nil && paths.Len() > 0 {
		_, err = g.pipe(paths.String(), "update-index", "--add", "--remove", "-z", "--stdin")
	}
	return err
}

func (g *gitTool) keep() (name string, err error) {
	args := []string{"commit-tree", "-m", "snapshot", g.tree}
	if g.commit != "" {
		args = append(args, "-p", g.commit)
	}
	if g.commit, err = g.pipe("", args...); err != nil {
		return "", err
	}
	return g.tree, g.run("update-ref", "HEAD", g.commit)
}

func (g *gitTool) restore(name string, changed []string) error {
	if err := g.snapshot(); err != nil {
		return err
	}
	if len(changed) > fewPaths {
		return g.run("read-tree", "-m", "-u", g.tree, name)
	}
	return g.run(append([]string{"checkout", "--quiet", name, "--"}, changed...)...)
}

func (g *gitTool) compact() error { return g.run("gc", "--quiet", "--prune=now") }
