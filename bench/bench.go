package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/undo-engine/undo/bench/meter"
)

// A bench is one run of the harness.
type bench struct {
	options
	launcher *meter.Launcher
	progress io.Writer
	report   *report

	kinds    []kind            // those asked for that can run here
	programs map[string]string // their absolute paths, by program
}

// findTools settles who takes part, and notes who cannot.
func (b *bench) findTools() error {
	b.programs = map[string]string{}
	for _, k := range kinds {
		if !slices.Contains(b.tools, k.name) {
			continue
		}
		program := k.program
		if k.isUndo() {
			program = b.undo
		}
		path, version, err := probe(program)
		switch {
		case err != nil && k.isUndo():
			return err
		case err != nil:
			b.report.note("%s was left out: %v.", k.name, err)
		case k.program == "git" && k.watcher && !hasFSMonitor(path):
			b.report.note("%s was left out: %s has no fsmonitor daemon for this system, so git is not at its best.", k.name, version)
		default:
			b.kinds, b.programs[k.program] = append(b.kinds, k), path
			b.report.Tools = append(b.report.Tools, toolInfo{k.name, version, !k.isUndo(), k.watcher, k.method})
		}
	}
	if len(b.kinds) == 0 {
		return errors.New("none of the tools can run here: " + strings.Join(b.report.Notes, " "))
	}
	return nil
}

func probe(program string) (path, version string, err error) {
	if path, err = exec.LookPath(program); err != nil {
		return "", "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", "", err
	}
	out, err := exec.Command(path, "--version").Output()
	if err != nil {
		out, err = exec.Command(path, "version").Output()
	}
	version, _, _ = strings.Cut(string(out), "\n")
	return path, version, err
}

func hasFSMonitor(git string) bool {
	out, err := exec.Command(git, "version", "--build-options").Output()
	return err == nil && strings.Contains(string(out), "fsmonitor--daemon")
}

// runJobs runs the jobs that share a tree on each tree, then those that bring
// their own files.
func (b *bench) runJobs(ctx context.Context) error {
	var shared, alone []job
	for _, j := range jobs {
		switch {
		case !slices.Contains(b.jobs, j.name):
		case j.files == nil:
			shared = append(shared, j)
		default:
			alone = append(alone, j)
		}
	}
	for _, spec := range b.trees {
		if len(shared) == 0 {
			break
		}
		name, dir, fill := filepath.Base(spec), spec, func(string) error { return nil }
		if n, err := positive(spec); err == nil {
			name, dir, fill = "generated-"+spec, "", func(dir string) error { return generate(dir, n, b.seed) }
		}
		if err := b.runOn(ctx, name, dir, fill, shared); err != nil {
			return err
		}
	}
	for _, j := range alone {
		if err := b.runOn(ctx, j.name, "", func(dir string) error { return j.files(b, dir) }, []job{j}); err != nil {
			return err
		}
	}
	return nil
}

// runOn runs jobs on copies of dir. If dir is "", fill makes the files.
func (b *bench) runOn(ctx context.Context, name, dir string, fill func(dir string) error, jobs []job) (err error) {
	base := filepath.Join(b.scratch, "work")
	defer func() { err = errors.Join(err, os.RemoveAll(base)) }()
	fmt.Fprintf(b.progress, "%s: copying\n", name)
	if dir == "" {
		dir = filepath.Join(base, "original")
		if err := errors.Join(os.MkdirAll(dir, 0o755), fill(dir)); err != nil {
			return err
		}
	}
	for slices.ContainsFunc(b.report.Trees, func(t tree) bool { return t.Name == name }) {
		name += "+"
	}
	t, err := readTree(name, dir)
	if err != nil {
		return err
	}
	b.report.Trees = append(b.report.Trees, tree{Name: t.Name, Files: t.Files, Bytes: t.Bytes})

	s := &session{bench: b, ctx: ctx, tree: t}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.open(base, jobs); err != nil {
		return err
	}
	for _, j := range jobs {
		fmt.Fprintf(b.progress, "%s: %s\n", name, j.name)
		if err := s.run(j); err != nil {
			return fmt.Errorf("%s, job %s: %w", name, j.name, err)
		}
	}
	return nil
}
