// Command bench measures undo against git, jj and restic.
//
//	go run ./bench                                       three generated trees, the main jobs
//	go run ./bench -trees ~/src/linux -jobs snapshot     one job on a copy of a real tree
//	go run ./bench -h                                    every job and flag
//
// Each tool gets an identical copy of the tree and runs as whole processes, the
// tools taking turns. Every restore is checked by a walk that shares no code
// with them. The results are a Markdown table, JSON and an SVG chart.
//
// Start at jobs.go, which lists what is measured; tool.go lists who is, and
// doors.go times undo alone through each of its interfaces.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/undo-engine/undo/bench/meter"
)

type options struct {
	trees, jobs, tools []string
	undo, scratch, out string
	seed               uint64
	runs               int
	budget, idle       time.Duration
	bulk, turns        []int
	growthTurns, bigMB int
	noSync, trim, cold bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	opts, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(opts.out, 0o755); err != nil {
		return err
	}
	if opts.scratch, err = os.MkdirTemp(opts.scratch, "undo-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(opts.scratch)) }()
	if opts.undo == "" {
		opts.undo = filepath.Join(opts.scratch, "undo")
		if err := build(ctx, "cli/undo", opts.undo); err != nil {
			return err
		}
	}

	program := filepath.Join(opts.scratch, "launcher.exe") // Windows runs nothing without the suffix
	if err := build(ctx, "bench/meter/launcher", program); err != nil {
		return err
	}
	launcher, err := meter.Start(program, opts.scratch)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, launcher.Close()) }()
	b := &bench{options: opts, launcher: launcher, progress: stderr, report: newReport(opts)}
	if opts.cold {
		b.report.note("With -cold each first snapshot read its files from the disk.")
	}
	if opts.noSync {
		b.report.note("With -no-sync the disks were not synced, so a tool may have paid for another's writes.")
	}
	if err := b.findTools(); err != nil {
		return err
	}
	// What was measured before a failure is still worth having.
	err = b.runJobs(ctx)
	if err != nil {
		b.report.note("This run is incomplete: %q.", err.Error())
	}
	return errors.Join(err, b.report.write(opts.out, stdout))
}

func parseFlags(args []string, stderr io.Writer) (options, error) {
	o := options{
		trees: []string{"580", "11500", "78600"},
		jobs:  []string{"first", "snapshot", "restore"},
		bulk:  []int{1000, 30000},
		turns: []int{30, 3000},
	}
	var jobNames, toolNames []string
	for _, j := range jobs {
		jobNames = append(jobNames, j.name)
	}
	for _, k := range kinds {
		toolNames = append(toolNames, k.name)
	}
	o.tools = toolNames

	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	listFlag(flags, &o.trees, "trees", "file counts to generate, or directories to copy", treeName)
	listFlag(flags, &o.jobs, "jobs", "jobs to run", oneOf(jobNames))
	listFlag(flags, &o.tools, "tools", "tools to run, if they are on PATH", oneOf(toolNames))
	listFlag(flags, &o.bulk, "bulk", "file counts for the bulk job", positive)
	listFlag(flags, &o.turns, "turns", "history lengths for the history job; the doors job takes the shortest", positive)
	flags.StringVar(&o.undo, "undo", "", "the undo `binary` (default: build ./cli/undo)")
	flags.StringVar(&o.scratch, "scratch", os.TempDir(), "a `directory` on the disk to measure, with room for a copy of the tree per tool")
	flags.StringVar(&o.out, "out", filepath.Join("bench", "results"), "the `directory` for results.md, results.json and results.svg")
	flags.Uint64Var(&o.seed, "seed", 1, "seed for generated trees and edits")
	flags.IntVar(&o.runs, "runs", 21, "the most runs of a measurement")
	flags.DurationVar(&o.budget, "budget", 5*time.Second, "a tool starts no further run of a measurement after this long")
	flags.DurationVar(&o.idle, "idle", 20*time.Second, "how long the idle job waits, and then watches")
	flags.IntVar(&o.growthTurns, "growth-turns", 300, "turns in the growth job")
	flags.IntVar(&o.bigMB, "big-mb", 200, "file size in the bigfile job")
	flags.BoolVar(&o.cold, "cold", false, "take first snapshots with no file in the page cache, for trees that it cannot hold")
	flags.BoolVar(&o.trim, "trim", false, "let undo trim its history in the history job, as it does by default")
	flags.BoolVar(&o.noSync, "no-sync", false, "do not flush the disks before each run: quicker on a busy machine, but unfair")
	flags.Usage = func() {
		fmt.Fprint(stderr, "Usage: go run ./bench [flags]\n\nJobs:\n")
		for _, j := range jobs {
			fmt.Fprintf(stderr, "  %-9s %s\n", j.name, j.about)
		}
		fmt.Fprint(stderr, "\nFlags:\n")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q; see -h", flags.Arg(0))
	}
	if min(o.runs, o.growthTurns, o.bigMB) < 1 || min(o.budget, o.idle) <= 0 {
		return o, errors.New("counts and durations must be positive")
	}
	slices.Sort(o.turns)
	var err error
	o.scratch, err = filepath.Abs(o.scratch)
	return o, err
}

// listFlag defines a comma-separated flag whose default is already in list.
func listFlag[T any](flags *flag.FlagSet, list *[]T, name, usage string, parse func(string) (T, error)) {
	defaults := strings.ReplaceAll(strings.Trim(fmt.Sprint(*list), "[]"), " ", ",")
	flags.Func(name, fmt.Sprintf("`list` of %s (default %s)", usage, defaults), func(text string) error {
		*list = nil
		for word := range strings.SplitSeq(text, ",") {
			item, err := parse(word)
			if err != nil {
				return err
			}
			*list = append(*list, item)
		}
		return nil
	})
}

func oneOf(names []string) func(string) (string, error) {
	return func(word string) (string, error) {
		if !slices.Contains(names, word) {
			return "", fmt.Errorf("%q is not one of %s", word, strings.Join(names, ", "))
		}
		return word, nil
	}
}

func positive(word string) (int, error) {
	if n, err := strconv.Atoi(word); err == nil && n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf("%q is not a positive number", word)
}

func treeName(word string) (string, error) {
	if _, err := positive(word); err == nil {
		return word, nil
	}
	if info, err := os.Stat(word); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%q is neither a file count nor a directory", word)
	}
	return filepath.Abs(word)
}

// build builds one of this module's commands as a release is built.
func build(ctx context.Context, command, target string) error {
	compiler := exec.CommandContext(ctx, "go", "build", "-trimpath", "-tags=urfave_cli_no_docs", "-ldflags=-s -w",
		"-o", target, "github.com/undo-engine/undo/"+command)
	compiler.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := compiler.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s (run this inside undo's repository): %w\n%s", command, err, out)
	}
	return nil
}
