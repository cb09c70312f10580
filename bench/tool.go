package main

import (
	"os"
	"strings"

	"github.com/undo-engine/undo/bench/meter"
)

// fewPaths is the most changed paths that a peer is told about. Beyond that,
// matching the list would cost it more than comparing whole trees.
const fewPaths = 100

// A tool keeps snapshots of one workspace. Its methods run whole processes
// through a shell, which adds up their cost.
type tool interface {
	// create makes an empty store. It is not timed.
	create() error
	// start brings up the tool's daemon, if it has one, and stop ends it.
	start() error
	stop() error
	// daemon returns that daemon's process ID, or 0.
	daemon() (int, error)

	snapshot() error
	// keep makes the latest snapshot last and returns its name. It is not timed.
	keep() (string, error)
	// restore saves the workspace and then takes it back to the named snapshot,
	// which is the one before the latest, and differs in the changed paths.
	restore(name string, changed []string) error
	// compact shrinks the store without dropping a snapshot.
	compact() error
	storeDir() string
}

// A kind is a tool set up in one way.
type kind struct {
	name    string
	program string
	watcher bool // it has a daemon that watches the workspace
	method  string
	open    func(sh *shell, watcher bool) tool
}

var kinds = []kind{
	{"undo", "undo", true, "with its resident process. The first snapshot includes `undo watch`.", openUndo},
	{"undo-no-resident", "undo", false, "with `UNDO_RESIDENT=0`.", openUndo},
	{"git", "git", false, "a shadow repository with `feature.manyFiles`. A snapshot is `add -A` and `write-tree`; " +
		"a restore is a snapshot and `checkout` of the changed paths, or `read-tree -m -u` for many.", openGit},
	{"git-fsmonitor", "git", true, "the same with its fsmonitor daemon. A snapshot is `status`, `update-index` of those paths and `write-tree`.", openGit},
	{"jj", "jj", false, "`util snapshot` and `restore --from`, without Watchman.", openJJ},
	{"restic", "restic", false, "`backup`; a restore is a backup and `restore --overwrite if-changed`, of the changed paths if they are few.", openRestic},
}

func (k kind) isUndo() bool { return k.program == "undo" }

// A shell runs one program in a workspace, in an environment that holds none of
// the user's settings.
type shell struct {
	launcher *meter.Launcher
	program  string
	root     string
	home     string // for the store and all else that the tool keeps
	env      []string
	spent    meter.Cost
}

func (sh *shell) environment() []string {
	return append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + sh.home}, sh.env...)
}

func (sh *shell) run(args ...string) error {
	_, err := sh.pipe("", args...)
	return err
}

// pipe runs the program on stdin and returns its output, less the final newline.
func (sh *shell) pipe(stdin string, args ...string) (string, error) {
	req := meter.Request{Args: append([]string{sh.program}, args...), Env: sh.environment(), Dir: sh.root}
	out, used, err := sh.launcher.Run(req, []byte(stdin))
	sh.spent.Add(used)
	return strings.TrimSuffix(string(out), "\n"), err
}

// noDaemon is embedded by the tools that have none.
type noDaemon struct{}

func (noDaemon) start() error         { return nil }
func (noDaemon) stop() error          { return nil }
func (noDaemon) daemon() (int, error) { return 0, nil }
