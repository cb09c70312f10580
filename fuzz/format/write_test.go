//go:build linux

package format_test

import (
	"archive/zip"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/undo-engine/undo/cas"
	"github.com/undo-engine/undo/turnlog"
	"github.com/undo-engine/undo/turnlog/workspace"
)

var write = flag.Bool("write", false, "write the archive of the current format")

// TestWriteArchive plays the history of an archive and checks that it reads back.
// With -write it adds the archive to the test data.
func TestWriteArchive(t *testing.T) {
	ctx, top := t.Context(), workspace.Resolve(t.TempDir())
	ws := workspace.Workspace{Home: workspace.Home{Dir: top + "/home"}, Root: top + "/project"}
	check(t, os.Mkdir(ws.Root, 0o755))
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	options := turnlog.Options{Now: func() time.Time { now = now.Add(time.Second); return now }}
	engine := must(turnlog.Open(ctx, ws, options))
	sh := func(script string) {
		cmd := exec.Command("bash", "-ec", "umask 022; "+script)
		cmd.Dir, cmd.Stderr = ws.Root, os.Stderr
		check(t, cmd.Run())
	}
	turns := make(map[int]listing)
	note := func(turn *turnlog.Turn) { turns[turn.Number] = list(t, ws.Root) }

	sh(`mkdir -p src empty uncovered; mkdir -m 700 private; for i in {1..12}; do seq $i 300 > src/$i.txt; done
		seq 500 > notes.txt; : > private/nothing; echo true > run.sh; chmod 755 run.sh; echo 1 > $'odd \n\xff name'; ln -s notes.txt link
		for i in {1..12}; do yes "part $i" | head -c 100000; done > large
		echo uncovered/ > .gitignore; printf before > uncovered/named; echo secret > uncovered.secret; echo before > ../outside`)
	note(must(engine.Snapshot(ctx, turnlog.SnapshotRequest{Label: "first", Tag: "start"})).Turn)

	call := turnlog.ToolRequest{Session: "a", Call: "c1", Tool: "Edit", Paths: []string{"notes.txt", "uncovered/named", top + "/outside"}}
	must(engine.Begin(ctx, turnlog.BeginRequest{Session: "a", Key: "k1", Agent: "claude", Label: "edit the notes", Tools: true}))
	must(engine.ToolBegin(ctx, call))
	sh("sed -i 10s/.*/agent/ notes.txt; printf after > uncovered/named; echo after > ../outside")
	must(engine.ToolEnd(ctx, call))
	note(must(engine.End(ctx, turnlog.EndRequest{Session: "a"})).Turn)

	sh("echo own edit >> src/2.txt")
	must(engine.Begin(ctx, turnlog.BeginRequest{Session: "once", Label: "rearrange", Once: true}))
	sh("mkdir moved; mv src/1.txt moved; rmdir empty; mkdir hollow; echo new > new; chmod 600 run.sh")
	note(must(engine.End(ctx, turnlog.EndRequest{Session: "once"})).Turn)
	// This moves all so far, deltas too, into the packs of a sealed layer.
	must(engine.Forget(ctx, turnlog.ForgetRequest{Paths: []string{"uncovered.secret"}}))

	sh("sed -i 400s/.*/person/ notes.txt; echo end >> large; echo newer > new")
	note(must(engine.Snapshot(ctx, turnlog.SnapshotRequest{Label: "by hand", Tag: "middle"})).Turn)
	note(must(engine.Revert(ctx, turnlog.RevertRequest{Ref: "2"})).Turn)
	note(must(engine.Checkout(ctx, turnlog.CheckoutRequest{Ref: "start"})).Turn)
	check(t, engine.Close())

	// The store is copied while it is open, so the rest lies in a write-ahead log.
	engine = must(turnlog.Open(ctx, ws, options))
	defer engine.Close()
	note(must(engine.Redo(ctx, turnlog.RedoRequest{})).Turn)
	must(engine.Begin(ctx, turnlog.BeginRequest{Session: "b", Label: "cut short"}))
	sh("echo last > last")
	note(must(engine.ToolBegin(ctx, turnlog.ToolRequest{Session: "b", Call: "c2", Paths: []string{"last"}})).Turn)
	// An open turn has left no state yet.
	must(engine.Begin(ctx, turnlog.BeginRequest{Session: "b", Label: "still running", Tools: true}))
	must(engine.ToolBegin(ctx, turnlog.ToolRequest{Session: "b", Call: "c3"}))

	check(t, os.CopyFS(top+"/archive/store", os.DirFS(ws.StoreDir())), os.WriteFile(top+"/archive/turns.json", must(json.MarshalIndent(turns, "", "\t")), 0o644))
	if *write {
		file := must(os.OpenFile(archiveOf(cas.Format), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))
		archive := zip.NewWriter(file)
		check(t, archive.AddFS(os.DirFS(top+"/archive")), archive.Close(), file.Close())
	}
	readByTheManual(t, top+"/archive/store", turns)
}
